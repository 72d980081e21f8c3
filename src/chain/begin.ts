import { FROZEN_MS } from '../database/connection.js'
import type { Group } from '../engine/group.js'
import type { Runtime } from '../engine/runtime.js'

/** SQL for the transaction's id, as the `xmin` of its rows will show it. */
export const XID = '(txid_current() % 4294967296)::text'

/** The statement that begins a transaction for the group's operation. */
export function begin({ operation }: Group, { database }: Runtime): string {
  const preferred = (database.dataSource.options as { isolationLevel?: string }).isolationLevel
  const isolation = operation ? (operation.definition.isolation ?? preferred) : 'READ COMMITTED'
  return `BEGIN${isolation ? ` ISOLATION LEVEL ${isolation}` : ''}${operation?.definition.readOnly ? ' READ ONLY' : ''}`
}

/** Statements that begin a group's later transaction, which has no lookup to set it up. The last selects its id. */
export const beginAgain = (group: Group, runtime: Runtime): string =>
  `${begin(group, runtime)}; SET LOCAL lock_timeout = ${group.turn.lockTimeoutMs};
  SET LOCAL idle_in_transaction_session_timeout = ${FROZEN_MS}; SELECT ${group.xid ? XID : `''`} AS xid`
