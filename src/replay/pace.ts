const FEWEST = 8
const MOST = 2000
const BRISK_MS = 1000

/** How many lines may be on their way, and when the next may leave. */
export class Pace {
  #limit = 32
  #nextAt = 0

  constructor(private readonly options: { concurrency?: number; rate?: number }) {}

  /** Unless it is given, it follows the replies, so that slow handlers get no backlog that outlasts the timeout. */
  get limit(): number {
    return this.options.concurrency ?? this.#limit
  }

  answered(afterMs: number): void {
    this.#limit = afterMs < BRISK_MS ? Math.min(MOST, this.#limit + 1) : Math.max(FEWEST, this.#limit - 0.5)
  }

  /** Takes a turn under the rate and returns 0, or returns the milliseconds until there is one. */
  takeTurn(): number {
    const { rate } = this.options
    if (!rate) return 0
    const now = performance.now()
    if (now < this.#nextAt) return this.#nextAt - now
    // Timers are late, so a little may be caught up; a pause earns no burst.
    this.#nextAt = Math.max(this.#nextAt || now, now - 10) + 1000 / rate
    return 0
  }
}
