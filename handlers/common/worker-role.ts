import type { TransactionSql } from '../../src/index.js'

// The transaction begins with the worker's role noted in reprise.role.
const enter = `
  SELECT set_config('reprise.handler_role', current_setting('role'), true),
    set_config('role', current_setting('reprise.role'), true)`
const leave = `SELECT set_config('role', current_setting('reprise.handler_role'), true)`

/**
 * Runs statements under the worker's own role, for the handler around them may have taken one that cannot use
 * Reprise's tables. `send` must send them without waiting: no statement of the handler's can then fall among them.
 */
export function asWorker<T>(sql: TransactionSql, send: () => T): T {
  sql.later(enter)
  try {
    return send()
  } finally {
    // This fails only behind a statement that has failed, and the rollback of that restores the role.
    sql(leave).catch(() => {})
  }
}

/** `sql`, with each statement run under the worker's own role. */
export const workerSql = (sql: TransactionSql): TransactionSql =>
  Object.assign(<Row>(...given: Parameters<TransactionSql>) => asWorker(sql, () => sql<Row>(...given)), {
    later: (...given: Parameters<TransactionSql>) => asWorker(sql, () => sql.later(...given)),
  })
