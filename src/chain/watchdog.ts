import { FROZEN_MS } from '../postgres/connection.js'
import type { Group } from './group.js'
import { LookupTimeout, Overrun, SLOW_MS } from './plan.js'

const TICK_MS = SLOW_MS / 4
/** An idle connection gets an empty statement this often, so that the server does not take us for frozen. */
const PING_MS = FROZEN_MS / 4
/** A connection that is silent for this long is given up during the lookup, and later on is looked into. */
const SILENT_MS = 5000
/** How long a request in a shared transaction may keep finished ones from their commit. */
const OVERRUN_MS = 500

/** Watches a group's clocks, for a handler may never return, and a half-open connection never answers. */
export class Watchdog {
  readonly #interruption = Promise.withResolvers<never>()
  /** Rejects when the group is to be given up. */
  readonly interrupted = this.#interruption.promise
  readonly #timer = setInterval(() => this.#tick(), TICK_MS)
  #tickedAt = performance.now()
  #longestPauseMs = 0
  #bytesRead = 0
  /** Silence before this time does not count: it has been looked into, or we were too busy to listen. */
  #listeningSince = this.#tickedAt

  constructor(private readonly group: Group) {}

  /** Whether the event loop has stood still for so long that the server may have ended the transaction as idle. */
  get seemedFrozen(): boolean {
    const pauseMs = Math.max(this.#longestPauseMs, performance.now() - this.#tickedAt)
    return pauseMs >= this.group.plan.idleLimitMs - PING_MS
  }

  stop(): void {
    clearInterval(this.#timer)
  }

  #tick(): void {
    const { group } = this
    const { connection, current } = group
    const now = performance.now()
    const silent = this.#isSilent(now)
    if (group.isSlow) group.handBackQueued()
    if (group.phase === 'over') {
      if (silent) connection.discard()
    } else if (connection.lost) {
      this.#interruption.reject(connection.transient)
    } else if (group.phase === 'lookup') {
      if (silent) connection.lose(new LookupTimeout(`No answer to the resend check within ${SILENT_MS} ms`))
    } else if (now - group.handlerSince > group.timeoutMs) {
      this.#interruption.reject(new DOMException('The operation timed out', 'TimeoutError'))
    } else if (current && current.index > 0 && now - current.since > OVERRUN_MS) {
      this.#interruption.reject(
        new Overrun('The request is too slow to share a transaction, and runs again in its own'),
      )
    } else if (silent) {
      this.#listeningSince = now
      void connection.verify(group.pid)
    } else {
      if (current && group.isSlow) group.handBackFrom(current.index + 1)
      if (now - connection.usedAt > PING_MS) connection.ping()
    }
  }

  #isSilent(now: number): boolean {
    const { connection } = this.group
    const pauseMs = now - this.#tickedAt
    if (pauseMs > SILENT_MS / 5 || connection.bytesRead !== this.#bytesRead) this.#listeningSince = now
    this.#bytesRead = connection.bytesRead
    this.#longestPauseMs = Math.max(this.#longestPauseMs, pauseMs)
    this.#tickedAt = now
    return connection.busy && now - Math.max(connection.usedAt, this.#listeningSince) > SILENT_MS
  }
}
