import type { PurgeTask } from '../core/handler.js'
import { isoTime, milliseconds } from '../postgres/sql.js'

/** Which rows of a table a purge goes through, and what it does with them. */
export interface Sweep {
  table: string
  /** Which rows. It may use the parameters from `$3` on, whose values are `values`. */
  where: string
  values?: readonly number[]
  /** The indexed time by which it goes, oldest first. Without one it goes through the table as that lies on disk. */
  by?: string
  /** Default: delete. */
  set?: string
}

/**
 * A purge task. Each batch starts where the one before it ended, so that working off a large table reads it once:
 * until a vacuum, table and index keep an entry for every row that was swept.
 */
export function sweep({ table, where, values = [], by, set }: Sweep): PurgeTask {
  const [place, type, start] = by ? [by, 'timestamptz', '-infinity'] : ['ctid', 'tid', '(0,0)']
  const statement = `
    WITH swept AS (
      ${set ? `UPDATE ${table} SET ${set}` : `DELETE FROM ${table}`}
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${table} WHERE ${place} >= $1::${type} AND ${where}
        ${by ? `ORDER BY ${by}` : ''} LIMIT $2 FOR UPDATE SKIP LOCKED))
      RETURNING ${place} AS place)
    SELECT count(*)::text AS count, ${by ? isoTime('max(place)') : 'max(place)::text'} AS last FROM swept`
  let resumeAt = start
  return async function purge(sql, limit): Promise<number> {
    const from = resumeAt
    const [batch] = await sql<{ count: string; last: string }>(statement, [from, limit, ...values])
    const count = Number(batch!.count)
    resumeAt = count < limit ? start : batch!.last
    return count < limit && from !== start ? count + (await purge(sql, limit - count)) : count
  }
}

/** A sweep of the rows whose indexed `time` is older than `ageMs`. */
export const sweepOld = (table: string, time: string, ageMs: number, more: Partial<Sweep> = {}): PurgeTask =>
  sweep({
    ...more,
    table,
    by: time,
    where: `${more.where ?? 'true'} AND ${time} < now() - ${milliseconds('$3')}`,
    values: [ageMs],
  })
