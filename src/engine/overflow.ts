import type { Operation } from '../core/operation.js'
import type { Entry } from './entry.js'

/** A request that has waited this long in the worker stands in the way of those behind it in the broker. */
const WAIT_MS = 100
/**
 * An operation that finishes fewer requests a second is slow. The way through the deferred table costs a request about
 * 0.4 ms, so a faster one would lose more than a tenth by it.
 */
const SLOW_RATE = 250
const PERIOD_MS = 500

/** Decides which waiting requests should go to the deferred table, so that the prefetch window keeps moving. */
export class Overflow {
  readonly #rates = new Map<Operation, { finished: number; since: number; slow: boolean }>()

  constructor(private readonly servesSeveral: boolean) {}

  countFinished(operation: Operation | undefined): void {
    const rate = operation && this.#rates.get(operation)
    if (rate) rate.finished++
  }

  shouldLeave({ request, source, state, arrivedAt, fault }: Entry, now: number): boolean {
    const { operation, orderingKey } = request
    if (!operation || fault || source.expires || state === 'arriving' || now - arrivedAt < WAIT_MS) return false
    // Where it is the only operation, just its other keys could gain, and a set takes a key's requests by the hundred.
    if (!this.servesSeveral && (orderingKey === undefined || operation.form === 'set')) return false
    return this.#isSlow(operation, now)
  }

  /** It measures only while it is asked, which is while the operation has a backlog. */
  #isSlow(operation: Operation, now: number): boolean {
    const rate = this.#rates.get(operation)
    const spanMs = rate ? now - rate.since : Infinity
    if (spanMs < PERIOD_MS) return rate!.slow
    const slow = spanMs < PERIOD_MS * 4 && (rate!.finished * 1000) / spanMs < SLOW_RATE
    this.#rates.set(operation, { finished: 0, since: now, slow })
    return slow
  }
}
