const SMALLEST = 16
const LARGEST = 2048
/** The prefetch window should hold about this much work: enough to hide the broker's delay, too little to hoard. */
const TURNOVER_MS = 400
/** It shrinks only on the evidence of this long. */
const REVIEW_MS = 1000

/** Whether a window counts as full. Acknowledgements are gathered, so it is seldom quite so. */
export const isFull = (outstanding: number, size: number): boolean => outstanding >= size * 0.75

/**
 * How many requests to prefetch. It starts small, and follows the rate at which they are finished. A fixed 256 loses
 * up to a third of general-lock's rate, and is already too many slow requests for one worker to keep from the others.
 */
export class Prefetch {
  size = SMALLEST
  #finished = 0
  #since = performance.now()
  #filled = false
  #averageBytes = 0

  constructor(private readonly mostBytes: number) {}

  /** @param outstanding The unacknowledged deliveries, with this one. */
  delivered(outstanding: number, bytes: number): void {
    this.#averageBytes += (bytes - this.#averageBytes) / 16
    if (isFull(outstanding, this.size)) this.#filled = true
  }

  /** Returns whether the size has changed. */
  finished(): boolean {
    if (++this.#finished < this.size || !this.#filled) return false
    const fits = this.#fitting()
    return this.#resize(fits >= this.size * 2 ? Math.min(fits, this.size * 16) : this.size)
  }

  /**
   * Called a few times a second. Returns whether the size has changed.
   * @param hasIdleCapacity The worker has capacity that the requests in hand cannot use: they wait for locks or for each other.
   */
  review(outstanding: number, hasIdleCapacity: boolean): boolean {
    if (hasIdleCapacity && outstanding >= this.size && this.#finished < this.size) return this.#resize(this.size * 2)
    if (performance.now() - this.#since < REVIEW_MS) return false
    const needed = Math.max(this.#fitting(), hasIdleCapacity ? outstanding * 2 : 0)
    return this.#resize(needed <= this.size / 4 ? needed : this.size)
  }

  #fitting(): number {
    return (this.#finished * TURNOVER_MS) / (performance.now() - this.#since)
  }

  #resize(wanted: number): boolean {
    // A power of two, so that the size does not follow every wobble of the average.
    const byBytes = Math.max(2, 2 ** Math.round(Math.log2(this.mostBytes / (this.#averageBytes + 1))))
    const size = Math.floor(Math.min(LARGEST, byBytes, Math.max(SMALLEST, wanted)))
    const changed = size !== this.size
    this.size = size
    this.#finished = 0
    this.#since = performance.now()
    this.#filled = false
    return changed
  }
}
