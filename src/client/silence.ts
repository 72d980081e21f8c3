import { backoff } from '../core/backoff.js'

const MOST_DOUBLINGS = 16

/**
 * Decides whether a request that has had no reply is worth another copy.
 *
 * The queue is first in, first out. If a later message has been answered, the request or its reply may be lost, so it
 * is resent. If only earlier ones are being answered, it is waiting its turn. If nothing is, the workers are busy or
 * away, and copies would only lengthen their backlog: one request at a time goes again as a probe, and the probe's
 * reply, being to a later message, releases the others.
 */
export class Silence {
  #answeredUpTo = 0
  #quietUntil = 0
  #probes = 0

  constructor(private readonly resendAfterMs: number) {}

  /** How long to wait for a reply after this many resends. */
  resendDelayMs(resends: number): number {
    return backoff(resends + 1, this.resendAfterMs, this.resendAfterMs * MOST_DOUBLINGS)
  }

  /** A reply came to the message at this position. */
  heard(position: number): void {
    this.#answeredUpTo = Math.max(this.#answeredUpTo, position)
    this.#quietUntil = performance.now() + this.resendAfterMs / 2
    this.#probes = 0
  }

  /** Whether to resend the request whose latest copy has this position. */
  allowsResend(position: number): boolean {
    if (position < this.#answeredUpTo) return true
    const now = performance.now()
    if (now < this.#quietUntil) return false
    this.#quietUntil = now + this.resendDelayMs(++this.#probes) / 2
    return true
  }
}
