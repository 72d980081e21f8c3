import type { TransactionSql } from '../../src/index.js'

const begin = `
  SELECT set_config('reprise.enable_seqscan', current_setting('enable_seqscan'), true),
    set_config('enable_seqscan', 'off', true)`
const end = `SELECT set_config('enable_seqscan', current_setting('reprise.enable_seqscan'), true)`

/**
 * Has the statements of `work` planned on indexes. A statement that is prepared while its table is tiny would
 * otherwise keep reading the whole table as it grows. If `work` throws, the rollback restores the setting.
 */
export async function withIndexPlans<T>(sql: TransactionSql, work: () => T | Promise<T>): Promise<T> {
  sql.later(begin)
  const result = await work()
  sql.later(end)
  return result
}
