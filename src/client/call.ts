import type { Options } from 'amqplib'
import type { CallDetails } from './errors.js'
import type { Reply } from './reply.js'

/** One request on its way, over all its copies. */
export class Call {
  /** Copies published so far. */
  copies = 0
  /** Answers to them so far. A copy without one may yet run, also if its connection is gone. */
  answers = 0
  /** Copies on this connection that have had no answer. */
  unanswered = 0
  /** The latest copy's place among everything that the client has published. */
  position = 0
  /** Resends after silence, and answers of "not now": each has its own backoff. */
  silences = 0
  setbacks = 0
  /** The latest reply that did not settle it. */
  reply: Reply | undefined
  timer: NodeJS.Timeout | undefined
  resolve!: (reply: Reply | undefined) => void
  reject!: (error: unknown) => void

  constructor(
    readonly serial: number,
    readonly content: Buffer,
    readonly properties: Omit<Options.Publish, 'headers'> & { messageId: string; headers: Record<string, unknown> },
    /** On the clock of `performance.now()`. */
    readonly deadline: number,
    readonly signal: AbortSignal | undefined,
  ) {}

  get firstSentAt(): Date | undefined {
    const { timestamp } = this.properties
    return timestamp === undefined ? undefined : new Date(timestamp * 1000)
  }

  /** For an error about this call. */
  details(cause?: unknown): CallDetails {
    const { properties, firstSentAt, reply } = this
    return { id: properties.messageId, firstSentAt, reply, ...(cause !== undefined && { cause }) }
  }
}
