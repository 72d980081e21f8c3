import { checkOptions, type Demands, isString } from '../core/check-options.js'
import type { HeaderNames } from '../core/headers.js'
import { replyTableSql, type ReplyTableOptions, type StoredReply } from '../core/reply-table.js'
import type { Sql } from '../core/sql.js'
import { isUser } from '../core/users.js'
import { storedRepliesTo } from '../store/replies.js'

export type { StoredReply }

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
  return storedRepliesTo(sql, replyTableSql(filter), { id, operation, user })
}
