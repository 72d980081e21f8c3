// The reply table. Its name can be chosen, so each function takes it, as SQL.
import { REPLY_COLUMNS } from '../../entities/columns.js'
import type { PurgeTask } from '../core/handler.js'
import type { StoredReply } from '../core/reply-table.js'
import type { Connection } from '../postgres/connection.js'
import { arrayOf, DURABLY, isoTime, type Parameter, type Sql, storable } from '../postgres/sql.js'
import { loginsOf, numberOf } from './logins.js'
import { select } from './select.js'
import { sweepOld } from './sweep.js'

/**
 * How long a key outlives the horizon. A request's age is told by its sender's clock and a key's by the database's,
 * so without a margin a resend could be young enough to run when its key has already gone.
 */
const HORIZON_GRACE_MS = 3_600_000

/** The primary key, which decides between two runs of one request. */
export interface ReplyKey {
  readonly id: string | undefined
  readonly operation: string
  readonly sender: number
  readonly user: number
}

/** Keys as the parameters `$1` to `$4` of the statements below. */
export const keyParameters = (keys: readonly ReplyKey[]): Parameter[] => [
  arrayOf(keys, ({ id }) => id!),
  arrayOf(keys, ({ operation }) => operation),
  arrayOf(keys, ({ sender }) => sender),
  arrayOf(keys, ({ user }) => user),
]

/** A row as the resend check reads it. `body` is null once it has expired, and empty if it is too large for its group. */
export type FoundReply = [
  position: string,
  status: string,
  fingerprint: string,
  processedAt: string,
  xid: string,
  headers: string | null,
  body: string | null,
]

export const isTooLarge = ([, , , , , , body]: FoundReply): boolean => body === ''

/** SQL for the {@link FoundReply} of each key that has one. `positions` is an array that numbers the keys. */
export const foundReplies = (table: string, positions: string, mostBytes: string): string => `
  SELECT k.position, r.status::text, r.fingerprint, ${isoTime('r.processed_at')}, r.xmin::text, r.headers,
    CASE WHEN octet_length(r.body) > ${mostBytes} THEN '' ELSE r.body END
  FROM (
    SELECT unnest($1::text[]) AS id, unnest($2::text[]) AS operation, unnest($3::bigint[]) AS sender,
      unnest($4::bigint[]) AS user_id, unnest(${positions}) AS position
  ) k,
  LATERAL (
    SELECT xmin, * FROM ${table}
    WHERE request_id = k.id AND operation = k.operation AND sender = k.sender AND user_id = k.user_id LIMIT 1
  ) r`

/** A reply to store. */
export interface NewReply {
  readonly key: ReplyKey
  readonly status: number
  readonly fingerprint: string
  readonly headers: object | undefined
  readonly body: string
}

/** Stores replies, and returns the time that they got. It is a plain INSERT: of two runs, the second fails on it. */
export function replySaver(table: string): (connection: Connection, replies: readonly NewReply[]) => Promise<string> {
  const statement = `
    WITH saved AS (
      INSERT INTO ${table} (request_id, operation, sender, user_id, status, fingerprint, headers, body, processed_at)
      SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::bigint[]),
        unnest($5::smallint[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]), statement_timestamp()
    )
    SELECT ${isoTime('statement_timestamp()')} WHERE ${DURABLY}`
  return async (connection, replies) => {
    const rows = await connection.rows<[string]>(statement, [
      ...keyParameters(replies.map(({ key }) => key)),
      arrayOf(replies, ({ status }) => status),
      arrayOf(replies, ({ fingerprint }) => fingerprint),
      arrayOf(replies, ({ headers }) => (headers ? JSON.stringify(headers) : null)),
      arrayOf(replies, ({ body }) => body),
    ])
    return rows[0]![0]
  }
}

/** Stores a key as that of an expired reply, unless it is there. Returns whether it is there as a success. */
export async function saveExpired(
  sql: Sql,
  table: string,
  { id, operation, sender, user }: ReplyKey,
  { time, status, fingerprint }: { time: string; status: number; fingerprint: string },
): Promise<boolean> {
  const successes = await sql(
    `WITH kept AS (
       INSERT INTO ${table} (request_id, operation, sender, user_id, processed_at, status, fingerprint)
       VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING)
     SELECT FROM ${table} WHERE request_id = $1 AND operation = $2 AND sender = $3 AND user_id = $4 AND status = 200`,
    [id!, operation, sender, user, time, status, fingerprint],
  )
  return successes.length > 0
}

/** How many of these keys have a reply, and how many of those are refusals. */
export async function countReplies(
  sql: Sql,
  table: string,
  keys: readonly ReplyKey[],
): Promise<{ answered: number; refused: number }> {
  const [counts] = await sql<{ answered: number; refused: number }>(
    `SELECT count(*)::int AS answered, (count(*) FILTER (WHERE status <> 200))::int AS refused
     FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bigint[]) k (request_id, operation, sender, user_id)
     JOIN ${table} USING (request_id, operation, sender, user_id)`,
    keyParameters(keys),
  )
  return counts!
}

/** The replies under a request id, oldest first. `user` is a number or a login, of the sender or the one acted for. */
export async function storedRepliesTo(
  sql: Sql,
  table: string,
  { id, operation, user }: { id: string; operation: string | undefined; user: string | number | undefined },
): Promise<StoredReply[]> {
  const rows = await sql<Omit<StoredReply, 'headers'> & { headers: string | null }>(
    `SELECT request_id AS id, ${select(REPLY_COLUMNS, 'operation', 'sender')}, ${loginsOf('reply.sender')} AS logins,
       user_id::float8 AS "user", ${select(REPLY_COLUMNS, 'status', 'processedAt', 'headers', 'body')}
     FROM ${table} reply
     WHERE request_id = $1 AND ($2::text IS NULL OR operation = $2)
       AND (${typeof user === 'string' ? numberOf('$3') : '$3::bigint'} IN (sender, user_id) OR $3 IS NULL)
     ORDER BY processed_at`,
    [storable(id), operation ?? null, user ?? null],
  )
  return rows.map((row) => ({ ...row, headers: JSON.parse(row.headers ?? '{}') as StoredReply['headers'] }))
}

/** The tasks that clear bodies after `retentionMs`, and delete keys after `horizonMs` if there is one. */
export function replyPurges(table: string, retentionMs: number, horizonMs = Infinity): PurgeTask[] {
  const keysMs = horizonMs + HORIZON_GRACE_MS
  // Only cleared keys are deleted, so a horizon shorter than the retention shortens that too.
  const clear = { where: 'body IS NOT NULL', set: 'body = NULL, headers = NULL' }
  return [
    sweepOld(table, 'processed_at', Math.min(retentionMs, keysMs), clear),
    ...(keysMs < Infinity ? [sweepOld(table, 'processed_at', keysMs, { where: 'body IS NULL' })] : []),
  ]
}
