import { replyTableSql, type ReplyTableOptions } from '../../entities/reply-table.js'
import type { PurgeTask } from '../chain/handler.js'
import { isoTime, milliseconds } from '../database/sql.js'

/**
 * How long a key outlives the horizon. A request's age is told by its sender's clock and a key's by the database's,
 * so without a margin a resend could be young enough to run when its key has already gone.
 */
const HORIZON_GRACE_MS = 3_600_000

/** How long the workers' samples are kept for the console's charts. */
const SAMPLES_KEPT_MS = 3_600_000

export interface RetentionPeriods extends ReplyTableOptions {
  /** How long reply bodies and sent outbox messages are kept. */
  retentionMs: number
  /** How long request keys are kept. Default: for ever. */
  horizonMs?: number
}

interface Sweep {
  table: string
  /** The indexed column that tells a row's age. */
  time: string
  olderThanMs: number
  /** The condition of that index, if it is partial. */
  where?: string
  /** Default: delete. */
  set?: string
}

/** A task that goes through old rows from the oldest on. */
function sweep({ table, time, olderThanMs, where = 'true', set }: Sweep): PurgeTask {
  const statement = `
    WITH swept AS (
      ${set ? `UPDATE ${table} SET ${set}` : `DELETE FROM ${table}`}
      WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM ${table}
        WHERE ${where} AND ${time} >= $1::timestamptz AND ${time} < now() - ${milliseconds('$2')}
        ORDER BY ${time} LIMIT $3 FOR UPDATE SKIP LOCKED))
      RETURNING ${time})
    SELECT count(*)::int AS count, ${isoTime(`max(${time})`)} AS last FROM swept`
  // Until a vacuum the index keeps an entry for every row swept, so a batch starts where the one before it ended.
  let from = '-infinity'
  return async (sql, limit) => {
    const [batch] = await sql<{ count: number; last: string }>(statement, [from, olderThanMs, limit])
    from = batch!.count < limit ? '-infinity' : batch!.last
    return batch!.count
  }
}

/** The purge tasks for Reprise's own tables. */
export function ownPurges(periods: RetentionPeriods): PurgeTask[] {
  const replies = { table: replyTableSql(periods), time: 'processed_at' }
  const keysMs = (periods.horizonMs ?? Infinity) + HORIZON_GRACE_MS
  // Only cleared keys are deleted, so a horizon shorter than the retention shortens that too.
  const bodiesMs = Math.min(periods.retentionMs, keysMs)
  return [
    sweep({ ...replies, olderThanMs: bodiesMs, where: 'body IS NOT NULL', set: 'body = NULL, headers = NULL' }),
    ...(keysMs < Infinity ? [sweep({ ...replies, olderThanMs: keysMs, where: 'body IS NULL' })] : []),
    sweep({ table: 'reprise_data.outbox', time: 'sent_at', olderThanMs: periods.retentionMs }),
    sweep({ table: 'reprise_data.worker_samples', time: 'sampled_at', olderThanMs: SAMPLES_KEPT_MS }),
  ]
}
