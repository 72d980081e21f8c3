import { WAITING_COLUMNS } from '../../../entities/columns.js'
import type { Properties } from '../../core/message.js'
import { isoTime, type Sql } from '../../postgres/sql.js'
import { holderOf } from '../parked.js'
import { isPaused } from '../paused.js'
import { COUNT_LIMIT, select } from '../select.js'
import { firstOf } from './keys.js'

/**
 * Why a request waits: for a resume, for its next attempt, because its worker may have crashed, behind its ordering
 * key, because its operation is busy, or only for a worker to take it.
 */
export type WaitReason = 'paused' | 'retry' | 'crash' | 'key' | 'busy' | 'due'

const REASON = `CASE WHEN ${isPaused('w.paused_operation')} THEN 'paused' WHEN attempts > 0 THEN 'retry'
  WHEN crashes > 0 THEN 'crash' WHEN overflow THEN 'busy' WHEN run_at IS NULL THEN 'key' ELSE 'due' END`

/** The requests of one operation that wait for one reason. */
export interface WaitingGroup {
  /** Empty for those that no worker has read yet. */
  operation: string
  reason: WaitReason
  count: number
  /** When the oldest was deferred, or first failed, and how long ago that is. */
  since: string
  ageSeconds: number
  /** Of the one that has been failing longest. */
  lastError: string | null
}

/** What waits, as far as the first `COUNT_LIMIT` rows tell. Those that hold others back are the oldest, and come first. */
export const summarizeWaiting = (sql: Sql): Promise<WaitingGroup[]> =>
  sql(`
    SELECT operation, reason, count(*)::int, ${isoTime('min(since)')} AS since,
      greatest(0, extract(epoch FROM now() - min(since)))::float8 AS "ageSeconds",
      (array_agg(last_error ORDER BY since) FILTER (WHERE last_error IS NOT NULL))[1] AS "lastError"
    FROM (
      SELECT operation_name AS operation, ${REASON} AS reason, coalesce(failing_since, deferred_at) AS since, last_error
      FROM reprise_data.waiting w ORDER BY id LIMIT ${COUNT_LIMIT}) counted
    GROUP BY 1, 2 ORDER BY 1, 2`)

/** How much of a queue's backlog lies here only because its operations are busy. */
export async function measureOverflow(sql: Sql, queue: string): Promise<{ rows: number; bytes: number }> {
  const [total] = await sql<{ rows: number; bytes: number }>(
    `SELECT count(*)::int AS rows, coalesce(sum(length(body) + octet_length(properties)), 0)::float8 AS bytes
     FROM reprise_data.waiting WHERE overflow AND queue = $1`,
    [queue],
  )
  return total!
}

/** A request that a worker has deferred, and will take up again by itself. */
export interface Waiting {
  reason: WaitReason
  operation: string
  queue: string
  login: string | null
  deferredAt: string
  pausedOperation: string | null
  /** When it may run next. `null` while it waits behind its ordering key, or a worker has it. */
  dueAt: string | null
  attempts: number
  failingSince: string | null
  lastError: string | null
  orderingKey: string | null
  /** What it waits behind: the number of a parked record, or else the `messageId` of the first request of its key. */
  behindParked: number | null
  behindRequest: string | null
}

/** The deferred requests with this id. */
export async function findWaiting(sql: Sql, id: string): Promise<Waiting[]> {
  const rows = await sql<Omit<Waiting, 'login' | 'behindRequest'> & { properties: string; first: string | null }>(
    `SELECT ${REASON} AS reason, ${select(WAITING_COLUMNS, 'operation', 'queue', 'deferredAt', 'pausedOperation')},
       CASE WHEN leased_by IS NULL AND run_at IS NOT NULL THEN ${isoTime(`coalesce(nullif(due_at, 'infinity'), run_at)`)} END AS "dueAt",
       ${select(WAITING_COLUMNS, 'attempts', 'failingSince', 'lastError', 'orderingKey', 'properties')},
       CASE WHEN run_at IS NULL AND one_way THEN ${holderOf('w', 'id')}::float8 END AS "behindParked",
       CASE WHEN run_at IS NULL THEN coalesce(
         ${firstOf('w', 'one_way', 'properties', 'id < w.id')}, ${firstOf('w', 'NOT one_way', 'properties', 'id < w.id')})
       END AS first
     FROM reprise_data.waiting w WHERE strpos(properties, $1) > 0 ORDER BY id`,
    [`Id":${JSON.stringify(id)}`],
  )
  return rows.flatMap(({ properties, first, ...row }) => {
    const { messageId, correlationId, userId = null } = JSON.parse(properties) as Properties
    const behindRequest = (row.behindParked === null && first && (JSON.parse(first) as Properties).messageId) || null
    return messageId === id || correlationId === id ? { ...row, login: userId, behindRequest } : []
  })
}
