import {
  AlreadyStored,
  type GroupPlan,
  LookupTimeout,
  Overrun,
  type Rollback,
  type UnknownCommit,
} from '../chain/plan.js'
import { backoff } from '../core/backoff.js'
import { asFailure, type Failure, internal } from '../core/failure.js'
import { isDiskTrouble, isLockTimeout, isRefusing } from '../postgres/sql-errors.js'

/** A request that has lost this many connections may be what ends them, or what brings the server down. */
const MOST_LOST_CONNECTIONS = 10

/** What becomes of a request whose transaction was rolled back. */
export type RetryDecision =
  | { readonly kind: 'run-again'; readonly delayMs: number }
  /** The server can serve no request at present, which counts against none of them. */
  | { readonly kind: 'outage'; readonly cause: unknown }
  /** The handler does not run again. One more lookup tells whether another copy has committed meanwhile. */
  | { readonly kind: 'look-up-then-fail' }
  /** Even that lookup has failed. */
  | { readonly kind: 'fail'; readonly failure: Failure }

const AT_ONCE: RetryDecision = { kind: 'run-again', delayMs: 0 }

/** What a request's attempts in this worker have shown, and so how its next one is to run. */
export class AttemptHistory {
  /** Why its handler has failed for good. */
  failure: Failure | undefined
  /** The largest group that it may join. It halves with each group that fails. */
  groupLimit = Infinity
  /** It has timed out on a lock, and now takes turns with others that have. */
  contended = false
  /** How much of its operation's timeout its attempts have used. Waiting in the engine uses none. */
  spentMs = 0
  unknownCommits: UnknownCommit[] | undefined
  #delays = 0
  #lostConnections = 0
  #lostLookups = 0

  /** Whether it has failed or may have committed, so that the next lookup is likely to finish it. */
  get isNearlyOver(): boolean {
    return this.failure !== undefined || this.unknownCommits !== undefined
  }

  runAlone(): void {
    this.groupLimit = 1
  }

  resetTime(): void {
    this.spentMs = 0
  }

  addUnknownCommit(commit: UnknownCommit): void {
    this.unknownCommits = [...(this.unknownCommits ?? []), commit]
  }

  /** From now on the request is only looked up, and answered with `failure` if it has no stored reply. */
  markFailed(failure: Failure): void {
    this.failure = failure
    this.groupLimit = Infinity
    this.contended = false
    this.spentMs = 0
  }

  /** A short wait, which grows with each call. */
  nextDelay(): number {
    return backoff(++this.#delays, 4, 250)
  }

  /**
   * Notes a rollback, and decides. An error counts against a request only if it was alone in its transaction.
   * @param fault The failure with which the request was only being looked up, if it was.
   */
  decideRetry(rollback: Rollback, plan: GroupPlan, fault: Failure | undefined): RetryDecision {
    const { phase, error, transient, connectionLost, size, ranMs } = rollback
    if (error instanceof AlreadyStored || error instanceof Overrun) return AT_ONCE
    if (phase === 'lookup' && connectionLost) this.#lostLookups++
    if (isOutage(rollback, this.#lostLookups)) return { kind: 'outage', cause: transient ?? error }
    if (phase === 'lookup' && connectionLost) return AT_ONCE
    if (size > 1) {
      this.groupLimit = ranMs >= plan.timeoutMs ? 1 : Math.ceil(size / 2)
      return AT_ONCE
    }
    this.spentMs += ranMs
    if (connectionLost) this.#lostConnections++
    const hasTime = phase === 'lookup' || this.spentMs < (plan.operation?.timeoutMs ?? plan.timeoutMs)
    if (transient && hasTime && this.#lostConnections < MOST_LOST_CONNECTIONS) {
      const delayMs = this.nextDelay()
      this.spentMs += delayMs
      this.groupLimit = 1
      this.contended ||= isLockTimeout(transient)
      return { kind: 'run-again', delayMs }
    }
    if (fault) return { kind: 'fail', failure: fault.status === 500 ? fault : internal(error) }
    this.markFailed(transient ? internal(transient) : asFailure(error))
    return { kind: 'look-up-then-fail' }
  }
}

function isOutage({ phase, connectionLost, error, transient }: Rollback, lostLookups: number): boolean {
  const cause = transient ?? error
  if (phase !== 'lookup') return phase === 'commit' && isDiskTrouble(cause)
  // A pooled connection may have died long ago. A second one is new, as from a pooler that has lost its server.
  return connectionLost ? cause instanceof LookupTimeout || lostLookups > 1 : isRefusing(cause)
}
