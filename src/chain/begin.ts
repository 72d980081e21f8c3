import type { Group } from '../engine/group.js'
import type { Runtime } from '../engine/runtime.js'

/** SQL for the transaction's id, as the `xmin` of its rows will show it. */
export const XID = '(txid_current() % 4294967296)::text'

/** SQL that notes the worker's own role, to which Reprise's statements go back if a handler takes another. */
export const NOTE_ROLE = `set_config('reprise.role', current_setting('role'), true)`

/** Statements that go back to that role. Deferred triggers fire first, for they belong to the handler's. */
export const RESTORE_ROLE = `SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL SESSION AUTHORIZATION DEFAULT;
  SELECT set_config('role', current_setting('reprise.role'), true)`

/** Statements that begin a transaction for the group's operation, without the temporary tables of an earlier one. */
export function begin({ operation }: Group, { database }: Runtime): string {
  const preferred = (database.dataSource.options as { isolationLevel?: string }).isolationLevel
  const isolation = operation ? (operation.definition.isolation ?? preferred) : 'READ COMMITTED'
  return `BEGIN${isolation ? ` ISOLATION LEVEL ${isolation}` : ''}${operation?.definition.readOnly ? ' READ ONLY' : ''}; DISCARD TEMP`
}

/** Statements that begin a group's later transaction, which has no lookup to set it up. The last selects its id. */
export const beginAgain = (group: Group, runtime: Runtime): string =>
  `${begin(group, runtime)}; SET LOCAL lock_timeout = ${group.turn.lockTimeoutMs};
  SET LOCAL idle_in_transaction_session_timeout = ${group.idleLimitMs};
  SELECT ${group.xid ? XID : `''`} AS xid, ${NOTE_ROLE}`
