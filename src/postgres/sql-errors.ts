import { codeOf } from './connect-error.js'

/** The SQLSTATE of an error that the server sent. One made on the client has none. */
export const sqlState = (error: unknown): string | undefined =>
  typeof error === 'object' && error !== null && 'severity' in error ? codeOf(error) : undefined

/** Whether a statement gave up waiting for a lock. */
export const isLockTimeout = (error: unknown): boolean => sqlState(error) === '55P03'

/** Whether it did not wait at all. Only the routine that raised it tells that from `lock_timeout` or from a RAISE. */
export const isNowaitRefusal = (error: unknown): boolean =>
  isLockTimeout(error) && !/^(ProcessInterrupts|exec_stmt_raise)$/.test((error as { routine?: string }).routine ?? '')

/** Whether another transaction was in the way, so that the same work may succeed later. */
export const isConflict = (error: unknown): boolean => /^(40001|40P01|55P03)$/.test(sqlState(error) ?? '')

/** Whether the server's disk is full or failing, which is no request's fault. */
export const isDiskTrouble = (error: unknown): boolean => /^(53100|58...)$/.test(sqlState(error) ?? '')

/** Whether the server takes no writes, as after a failover. */
export const isReadOnly = (error: unknown): boolean => sqlState(error) === '25006'

/** Whether the server refuses for now even a plain read: it is short of something, slow, locked or in recovery. */
export const isRefusing = (error: unknown): boolean => /^(5[3578]...|25006)$/.test(sqlState(error) ?? '')

/** Whether the server closes the connection after this error. */
export const isFatal = (error: unknown): boolean =>
  /^(57P0.|25P0[34])$/.test(sqlState(error) ?? '') || /^(FATAL|PANIC)$/.test((error as { severity: string }).severity)

/** Whether the server refused a connection because the role, the database or the server has as many as it may. */
export const isOutOfConnections = (error: unknown): boolean => sqlState(error) === '53300'
