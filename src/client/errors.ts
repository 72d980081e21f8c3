import type { Reply } from './reply.js'

/** What is known of the request that an error is about. */
export interface CallDetails extends ErrorOptions {
  id: string
  firstSentAt?: Date
  reply?: Reply
}

/** A request did not end in a result. The subclass says what that means. */
export abstract class CallError extends Error {
  /** The request id. A call with the same id and input never takes effect a second time. */
  readonly id: string
  /** To pass along with `id` in a resend. Absent if no copy ever left this client. */
  readonly firstSentAt: Date | undefined
  /** The last reply, if there was one. */
  readonly reply: Reply | undefined
  /** That reply's status. */
  readonly status: number | undefined

  constructor(
    /** Stable, for programs: the reply's error code, or one of the client's own. */
    readonly code: string,
    message: string,
    details: CallDetails,
  ) {
    super(message, details)
    this.id = details.id
    this.firstSentAt = details.firstSentAt
    this.reply = details.reply
    this.status = details.reply?.status
  }
}

/** The answer is no, and it is final: nothing took effect, and a resend gets the same. */
export class RefusedError extends CallError {
  override readonly name = 'RefusedError'
}

/** The request did not run, and nothing is stored: bad input, an unknown operation, a reused id, no such queue. */
export class RejectedError extends CallError {
  override readonly name = 'RejectedError'
}

/** The request may have taken effect, or may yet. Resend it under `id` to find out. */
export class OutcomeUnknownError extends CallError {
  override readonly name = 'OutcomeUnknownError'
}

/** The request is too old to run. `reply.originalStatus` tells how it ended; without one, nobody knows whether it ran. */
export class ReplyExpiredError extends CallError {
  override readonly name = 'ReplyExpiredError'
}

/** The error for a reply whose status is not 200. */
export function errorOf(reply: Reply, firstSentAt: Date | undefined): CallError {
  const { code = `status-${reply.status}`, message = `Status ${reply.status}: ${reply.body}` } = errorFields(reply)
  const details = { id: reply.id, firstSentAt, reply }
  if (reply.status === 410) return new ReplyExpiredError(code, message, details)
  if (reply.outcome === 'refused') return new RefusedError(code, message, details)
  if (reply.outcome === 'rejected') return new RejectedError(code, message, details)
  const advice =
    reply.status < 500 ? ' Another copy has had no answer, and may yet run: resend it under the same id.' : ''
  return new OutcomeUnknownError(code, message + advice, details)
}

// An operation may word its own failures, so the body can be anything.
function errorFields(reply: Reply): { code?: string; message?: string } {
  const { error } = (reply.fields() ?? {}) as { error?: { code?: unknown; message?: unknown } }
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
  return { code: text(error?.code), message: text(error?.message) }
}
