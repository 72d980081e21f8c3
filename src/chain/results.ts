import type { AttemptEnd } from './plan.js'

/**
 * A group's results, in the order in which its attempts end. A stored reply does not wait for its neighbours' handlers.
 * Those that end together are read together, for a promise per request is a measurable part of general-lock's time.
 */
export class Results {
  #unread: AttemptEnd[] = []
  #onAdded: (() => void) | undefined

  constructor(private left: number) {}

  get hasMore(): boolean {
    return this.left > 0
  }

  add(end: AttemptEnd): void {
    if (this.#unread.push(end) === 1) this.#onAdded?.()
  }

  /** Those that are new since the last call, once there are any. */
  async next(): Promise<AttemptEnd[]> {
    if (this.#unread.length === 0) await new Promise<void>((resolve) => (this.#onAdded = resolve))
    this.#onAdded = undefined
    this.left -= this.#unread.length
    return this.#unread.splice(0)
  }
}
