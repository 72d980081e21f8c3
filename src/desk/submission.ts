import type { Failure } from '../chain/failure.js'
import type { Job } from '../engine/job.js'
import type { Outcome } from '../engine/outcome.js'
import type { Message } from '../protocol/message.js'

/** A message handed to the desk, and what its bearer knows about it. */
export interface Submission {
  readonly message: Message
  /** The queue that it came from. */
  readonly queue?: string
  /** The operations that its queue accepts, if not all. */
  readonly operations?: readonly string[] | undefined
  /** The sender's number, where that is known and need not be looked up by login. */
  readonly sender?: number | undefined
  readonly recordedAt?: string | undefined
  readonly oneWay?: boolean
  readonly resumed?: boolean
  readonly alone?: boolean
  /** None of the app's code sees the request until this resolves. */
  readonly gate?: Promise<unknown> | undefined
  /** Its answer, unless it has a stored reply. None of the app's code sees the request. */
  readonly fault?: Failure | undefined
  /** Called once: with no outcome if the request was withdrawn. */
  settled(job: Job, outcome: Outcome | undefined): void
}
