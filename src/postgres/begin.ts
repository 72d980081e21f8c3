import type { DataSource } from 'typeorm'
import type { Operation } from '../core/operation.js'

/** SQL for the transaction's id, as the `xmin` of its rows will show it. */
export const XID = '(txid_current() % 4294967296)::text'

/** SQL that notes the worker's own role, to which Reprise's statements go back if a handler takes another. */
export const NOTE_ROLE = `set_config('reprise.role', current_setting('role'), true)`

/** Statements that go back to that role. Deferred triggers fire first, for they belong to the handler's. */
export const RESTORE_ROLE = `SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL SESSION AUTHORIZATION DEFAULT;
  SELECT set_config('role', current_setting('reprise.role'), true)`

/** What Reprise sets in each transaction of a handler. */
export interface TransactionLimits {
  /** How long a statement may wait for a lock. */
  readonly lockTimeoutMs: number
  /** How long the transaction may be idle before the server ends it. */
  readonly idleLimitMs: number
}

/** Statements that begin a transaction for an operation, without the temporary tables of an earlier one. */
export function begin(operation: Operation | undefined, dataSource: DataSource): string {
  const preferred = (dataSource.options as { isolationLevel?: string }).isolationLevel
  const isolation = operation ? (operation.definition.isolation ?? preferred) : 'READ COMMITTED'
  const readOnly = operation?.definition.readOnly ? ' READ ONLY' : ''
  return `BEGIN${isolation ? ` ISOLATION LEVEL ${isolation}` : ''}${readOnly}; DISCARD TEMP`
}

/** Statements that set up a transaction that has no lookup to do so. The last selects its id, if it `writes`. */
export const setUp = ({ lockTimeoutMs, idleLimitMs }: TransactionLimits, writes: boolean): string =>
  `SET LOCAL lock_timeout = ${lockTimeoutMs}; SET LOCAL idle_in_transaction_session_timeout = ${idleLimitMs};
  SELECT ${writes ? XID : `''`} AS xid, ${NOTE_ROLE}`
