import { replyTableSql } from '../core/reply-table.js'
import { requestHeaders } from '../client/headers.js'
import { Reply } from '../client/reply.js'
import type { Sql } from '../postgres/sql.js'
import type { RequestProcessor } from '../engine/request-processor.js'
import type { App } from '../core/app.js'
import { headerNames } from '../core/headers.js'
import { saveExpired } from '../store/replies.js'
import type { Line, Recorded } from './line.js'
import { type Result, resultOf } from './result.js'
import type { Runner } from './runner.js'

/** Runs lines through the chain on the database alone: a journal's as their recorded senders, others as `login`. */
export function direct(processor: RequestProcessor, app: App, sql: Sql, login: string | undefined): Runner {
  const names = headerNames(app.headerNames)
  const table = replyTableSql(app)
  return async (line) => {
    const { id, operation, content, contentType, onBehalfOf, ticket, recorded } = line
    if (recorded && recorded.status !== 200) return keepRefusal(sql, table, line, recorded)
    // The line's id is already the first message's.
    const { [names.resend]: _resend, ...headers } = line.headers ?? {}
    const timestamp = recorded ? (recorded.timestamp ?? seconds(Date.parse(recorded.time))) : seconds(Date.now())
    // A journal's headers stay as they were.
    if (!recorded) headers[names.sentAt] = timestamp
    const properties = {
      messageId: id,
      userId: recorded?.login ?? login,
      // Without it the request would be one-way, and a failure parked instead of reported.
      replyTo: 'replay',
      contentType,
      type: operation,
      timestamp,
      headers: requestHeaders({ onBehalfOf, ticket, headers }, names),
    }
    const { reply: answer } = await processor.answer(
      { content, properties },
      { sender: recorded?.sender, recordedAt: recorded?.time },
    )
    const result = resultOf(new Reply(id, answer.body, answer.contentType, answer.headers, names))
    return { ...result, fatal: answer.status === 503 }
  }
}

const seconds = (milliseconds: number): number => Math.floor(milliseconds / 1000)

/**
 * The caller was told no, so the request must not succeed now, nor when a late copy comes. Its key and status go into
 * the reply table as those of an expired reply.
 */
async function keepRefusal(sql: Sql, table: string, line: Line, recorded: Recorded): Promise<Result> {
  const { sender, status } = recorded
  const key = { id: line.id, operation: line.operation, sender, user: line.onBehalfOf ?? sender }
  const committed = await saveExpired(sql, table, key, recorded)
  if (!committed) return { outcome: 'kept-refused' }
  return { outcome: 'rejected', reason: `Its caller was told ${status}, but the database has a success under its id.` }
}
