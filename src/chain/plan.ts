// The chain's input and its results.
import type { Failure } from '../core/failure.js'
import type { Operation } from '../core/operation.js'
import type { Outcome } from '../core/outcome.js'
import type { Request } from '../core/request.js'
import type { TransactionLimits } from '../postgres/begin.js'

/** A group that takes longer is slow: others start beside it, and it hands back the requests that it has not begun. */
export const SLOW_MS = 100

/** One request of a group. */
export interface Member {
  readonly request: Request
  /** The schema's output, which no attempt has touched. */
  readonly input: unknown
  /** The request's own fault, or the failure of its last attempt. With one it is only looked up. */
  readonly fault: Failure | undefined
  /** Its earlier attempts whose `COMMIT` got no answer. */
  readonly unknownCommits: readonly UnknownCommit[] | undefined
}

/** Requests to run together, on one connection. */
export interface GroupPlan extends TransactionLimits {
  /** Absent if all of them have faults. */
  readonly operation: Operation | undefined
  readonly members: readonly Member[]
  /** How long the handler has. */
  readonly timeoutMs: number
  /** Whether to go back to the worker's own role before the replies are saved. */
  readonly restoresRole: boolean
}

/** A transaction that may or may not have committed. */
export interface UnknownCommit {
  readonly xid: string
  /** Tells TypeORM's subscribers, once that is known. */
  readonly notifySubscribers: (end: 'Commit' | 'Rollback') => void
}

/** Why a transaction was rolled back. All its requests get the same. */
export interface Rollback {
  readonly phase: 'lookup' | 'handler' | 'commit'
  readonly error: unknown
  /** An error that a retry may cure. The connection saw it, so it counts whatever the handler made of it. */
  readonly transient: unknown
  readonly connectionLost: boolean
  /** Whether this process stood still for so long that the server may have ended the transaction as idle. */
  readonly seemedFrozen: boolean
  /** How many requests were in the transaction. */
  readonly size: number
  /** The time since the handler began. */
  readonly ranMs: number
}

/** How one attempt at a request ended. */
export type AttemptResult =
  /** `storedBy` is the transaction that stored the reply, if the resend check found one. */
  | { readonly kind: 'answered'; readonly outcome: Outcome; readonly storedBy?: string }
  /** It has not run, or was undone through no fault of its own, and can join another group at once. */
  | { readonly kind: 'handed-back' }
  /** Deferred requests with its ordering key come first. If the key is `stalled`, that may take hours. */
  | { readonly kind: 'behind-deferred'; readonly stalled: boolean }
  /** It failed while the rest of its transaction went on. The cause may be that another copy has committed meanwhile. */
  | { readonly kind: 'failed'; readonly failure: Failure }
  /** `tooSlow`: it was the one that kept a shared transaction from its commit. */
  | {
      readonly kind: 'rolled-back'
      readonly rollback: Rollback
      readonly tooSlow: boolean
      readonly unknownCommit: UnknownCommit | undefined
    }

/** That, and whether the app's code has had the input, and so may have changed it. */
export interface AttemptEnd {
  /** The member's place in the plan. */
  readonly index: number
  readonly result: AttemptResult
  readonly inputUsed: boolean
}

/** How a shared transaction went. */
export interface Sharing {
  /** Whether a request met another transaction's lock. */
  readonly metLock: boolean
  readonly quickestMs: number
}

/** Thrown when another worker has committed one of the group's requests. That is nobody's failure. */
export class AlreadyStored extends Error {}

/** Thrown when one request delays a shared transaction's commit for too long. The request runs again alone. */
export class Overrun extends Error {}

/** Thrown when the database does not answer the lookup. */
export class LookupTimeout extends Error {}
