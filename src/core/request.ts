import type { Context as TraceContext } from '@opentelemetry/api'
import type { RequestInfo } from './context.js'
import type { Failure } from './failure.js'
import { copyHeaders } from './headers.js'
import type { Operation } from './operation.js'

/** How replies are written in a request's format. */
export interface ReplyFormat {
  /** The `contentType` of replies. */
  readonly contentType: string
  /** The body of a reply. @throws TypeError for a value that the format cannot carry whole. */
  encodeReply(operation: string, value: unknown): string
  /** The general error body. It never throws, whatever the text. */
  encodeError(code: string, message: string): string
}

/**
 * One copy of a request, as it was read from its message. It never changes. Until its sender's number and its schema's
 * verdict are known, a provisional one stands in for it, without a `replyKey` and with -1 for the user.
 */
export interface Request {
  readonly info: RequestInfo
  /** Absent if no handler has the request's name. */
  readonly operation: Operation | undefined
  readonly format: ReplyFormat
  /** What its reply is stored under. A request without one is not looked up, and nothing is stored. */
  readonly replyKey: string | undefined
  /** Tells a resend from another request under the same key. */
  readonly fingerprint: string
  readonly orderingKey: string | undefined
  /** Whether it has an `on-behalf-of` header. */
  readonly delegated: boolean
  /** When it was first sent, in seconds, or why that is not known. */
  readonly sentAt: number | { readonly unknown: string }
  readonly bytes: number
  /** Nobody waits for its reply, so it is never told to resend, and a refusal is parked rather than stored. */
  readonly oneWay: boolean
  /**
   * The queue that has just delivered it. That queue's deferred requests with the same ordering key come first.
   * Absent for a claimed row, which is already in its key's order.
   */
  readonly brokerQueue: string | undefined
  /** A failure that is known before the handler runs, and so keeps it from running. A stored reply still wins. */
  readonly fault: Failure | undefined
  readonly trace: TraceContext | undefined
  /** Passes the body through the schema again, for an input that no attempt has touched. @throws Failure */
  readonly readInput: () => Promise<unknown>
}

/** What one call of the app's code sees of a request. Nothing that it does to this reaches another call. */
export const copyInfo = ({ info }: Request): RequestInfo => ({ ...info, headers: copyHeaders(info.headers) })

/** Whether later requests with its ordering key must wait while this one is being retried, or is parked as failed. */
export const holdsKey = ({ oneWay, orderingKey, operation }: Request): boolean =>
  oneWay && orderingKey !== undefined && operation?.holdKey === true
