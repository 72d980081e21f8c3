import type { Job } from '../engine/job.js'
import type { Outcome } from '../engine/outcome.js'
import type { HeaderNames } from '../protocol/headers.js'

/** A reply, as the protocol has it. */
export interface Reply {
  readonly status: number
  readonly body: string
  readonly contentType: string
  /** The control headers and the handler's own. */
  readonly headers: Record<string, unknown>
  readonly replayed: boolean
}

/** Puts an outcome in the protocol's terms. */
export function replyOf(job: Job, outcome: Outcome, names: HeaderNames): Reply {
  const { status, body, replayed, processedAt, originalStatus } = outcome
  const headers: Record<string, unknown> = { [names.status]: status, ...outcome.headers }
  if (replayed) headers[names.replayed] = true
  if (processedAt) headers[names.processedAt] = `${processedAt.slice(0, 23)}Z`
  if (originalStatus) headers[names.originalStatus] = originalStatus
  return { status, body, contentType: job.codec.contentType, headers, replayed }
}
