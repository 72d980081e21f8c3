import type { Failure } from '../core/failure.js'
import type { Outcome } from '../core/outcome.js'
import type { Request } from '../core/request.js'

/** What the sender of a message to the engine knows about it. The test kit and a direct replay know little. */
export interface Source {
  /** The queue that it came from. */
  readonly queue?: string
  /** The operations that its queue accepts, if not all. */
  readonly operations?: readonly string[] | undefined
  /** Who holds it unacknowledged, if it comes straight from the broker. `withdraw` and `overflow` go by this. */
  readonly consumer?: object | undefined
  /** The sender's number, where that is known and need not be looked up by login. */
  readonly sender?: number | undefined
  readonly recordedAt?: string | undefined
  readonly oneWay?: boolean
  /** The broker may drop it after a time, which would not hold in the deferred table. */
  readonly expires?: boolean
  /** Its ordering key, where its row in the deferred table has one. That holds even if its schema fails this time. */
  readonly orderingKey?: string | undefined
  /** The request's fault, whatever its message says. None of the app's code sees it. */
  readonly fault?: Failure | undefined
  /** None of the app's code sees the request until this resolves. */
  readonly after?: Promise<unknown> | undefined
  /** Replaces `after`, and resolves later, if the request's operation has an ordering key. */
  readonly afterIfOrdered?: Promise<unknown> | undefined
  /** Awaited before the request's first attempt takes a connection. */
  readonly beforeStart?: (() => Promise<unknown>) | undefined
}

/**
 * Why a request leaves the engine without an outcome.
 * - `withdrawn`: its source has asked for it back.
 * - `overflow`: its operation is slow, and has more waiting than the worker should hold.
 * - `behind-key`: it must wait behind a request of its ordering key that is deferred or parked.
 */
export type NotRun = 'withdrawn' | 'overflow' | 'behind-key'

/** What became of a request. */
export interface Processed {
  readonly request: Request
  readonly outcome: Outcome | NotRun
  /**
   * Present if the request is unfinished and has an ordering key. Later requests with that key do not run until this
   * is called, which must be once the request is in the deferred or the parked table, where they will see it.
   */
  readonly releaseKey?: (() => void) | undefined
}
