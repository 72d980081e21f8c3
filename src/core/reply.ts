import type { Request } from './request.js'
import type { Outcome } from './outcome.js'
import type { HeaderNames } from './headers.js'

/** A reply, as the protocol has it. */
export interface ReplyMessage {
  readonly status: number
  readonly body: string
  readonly contentType: string
  /** The control headers and the handler's own. */
  readonly headers: Record<string, unknown>
  readonly replayed: boolean
}

/** Puts an outcome in the protocol's terms. */
export function replyOf(request: Request, outcome: Outcome, names: HeaderNames): ReplyMessage {
  const { status, body, replayed, processedAt, originalStatus } = outcome
  const headers: Record<string, unknown> = { [names.status]: status, ...outcome.headers }
  if (replayed) headers[names.replayed] = true
  if (processedAt) headers[names.processedAt] = `${processedAt.slice(0, 23)}Z`
  if (originalStatus) headers[names.originalStatus] = originalStatus
  return { status, body, contentType: request.format.contentType, headers, replayed }
}
