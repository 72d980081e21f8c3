import { replyTableSql, type ReplyTableOptions } from '../../entities/reply-table.js'
import { checkOptions, type Demands } from '../check-options.js'
import { isString, isUser } from '../client/options.js'
import { isoTime, type Sql, storable } from '../database/sql.js'
import type { HeaderNames } from '../protocol/headers.js'

/** How a request ended. */
export interface StoredReply {
  id: string
  operation: string
  /** The user that sent the request. */
  sender: number
  /** The sender's broker logins. */
  logins: string[]
  /** The user that it acted as. */
  user: number
  status: number
  /** ISO 8601. */
  processedAt: string
  /** The handler's own headers. */
  headers: Record<string, unknown>
  /** `null` once the reply has passed its retention. */
  body: string | null
}

/** Narrows a look-up by id. */
export interface ReplyFilter extends ReplyTableOptions {
  operation?: string
  /** A number or a login: the sender, or the user acted for. */
  user?: number | string
  /** Has no bearing on stored replies. It is taken so that one object of names can go to `serve` and here. */
  headerNames?: Partial<HeaderNames>
}

const FILTER_OPTIONS: Demands<ReplyFilter> = {
  operation: isString,
  user: ["a login or a user's number", (value) => typeof value === 'string' || isUser[1](value)],
  replyTable: true,
  headerNames: true,
}

/** The stored replies to requests with this id, oldest first. Each user and operation may have used it once. */
export async function findReplies(sql: Sql, id: string, filter: ReplyFilter = {}): Promise<StoredReply[]> {
  checkOptions('findReplies()', filter, FILTER_OPTIONS)
  const { operation, user } = filter
  if (typeof id !== 'string') throw new TypeError('findReplies(): the request id must be text')
  const number = typeof user === 'string' ? '(SELECT user_id FROM reprise_data.logins WHERE login = $3)' : '$3::bigint'
  const rows = await sql<Omit<StoredReply, 'headers'> & { headers: string | null }>(
    `SELECT request_id AS id, operation, sender::float8,
       ARRAY(SELECT login FROM reprise_data.logins WHERE logins.user_id = reply.sender ORDER BY login) AS logins,
       user_id::float8 AS "user", status, ${isoTime('processed_at')} AS "processedAt", headers, body
     FROM ${replyTableSql(filter)} reply
     WHERE request_id = $1 AND ($2::text IS NULL OR operation = $2)
       AND (${number} IN (sender, user_id) OR $3 IS NULL)
     ORDER BY processed_at`,
    [storable(id), operation ?? null, user ?? null],
  )
  return rows.map((row) => ({ ...row, headers: JSON.parse(row.headers ?? '{}') as StoredReply['headers'] }))
}
