import type { PurgeTask, Sql } from '../../src/index.js'
import { asJson, readJson } from './sql.js'

const firstRow = '(0,0)'

/**
 * A purge task for a condition that has no index, because one would slow every update of the table. Each batch goes
 * on from where the last one stopped, so that working off a large table reads it once, not once per batch.
 */
export function sweep(table: string, condition: string): PurgeTask {
  const statement = `
    WITH gone AS (
      DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${table} WHERE ctid > $1::tid AND ${condition} LIMIT $2 FOR UPDATE SKIP LOCKED
      )) RETURNING ctid AS place
    )
    SELECT ${asJson('json_build_array(count(*), max(place))')} FROM gone`
  let resumeAt = firstRow

  return async function purge(sql: Sql, limit: number): Promise<number> {
    const from = resumeAt
    const [count, last] = readJson<[number, string | null]>(await sql(statement, [from, limit]))
    resumeAt = count === limit && last ? last : firstRow
    return count < limit && from !== firstRow ? count + (await purge(sql, limit - count)) : count
  }
}
