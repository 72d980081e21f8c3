/** How long after a refusal it tries for one more connection. Each refusal costs a line in the server's log. */
const RETRY_MS = 2000

/**
 * Counts the connections in use. There may be as many as the pool has, unless the server allows fewer: the limit then
 * drops to those that are open, and rises again by one at a time until the next refusal.
 */
export class ConnectionLimit {
  #limit: number
  #inUse = 0
  #raising: NodeJS.Timeout | undefined
  readonly #waiting: (() => void)[] = []

  constructor(
    readonly poolSize: number,
    private readonly onRaise: () => void,
  ) {
    this.#limit = poolSize
  }

  get limit(): number {
    return this.#limit
  }

  get inUse(): number {
    return this.#inUse
  }

  /** Counts one more in use, as soon as the limit allows. */
  enter(): Promise<void> | undefined {
    if (this.#inUse >= this.#limit) return new Promise((resolve) => this.#waiting.push(resolve))
    this.#inUse++
    return undefined
  }

  leave(): void {
    this.#inUse--
    this.#admit()
  }

  /** Hears that the server has refused a connection beyond the `open` ones. */
  lowerTo(open: number): void {
    this.#limit = Math.max(1, Math.min(this.#limit, open))
    this.#raiseIn(RETRY_MS)
  }

  #raiseIn(ms: number): void {
    clearTimeout(this.#raising)
    if (this.#limit >= this.poolSize) return
    this.#raising = setTimeout(() => {
      this.#limit++
      this.#raiseIn(RETRY_MS / 10)
      this.#admit()
      this.onRaise()
    }, ms).unref()
  }

  #admit(): void {
    while (this.#waiting.length > 0 && this.#inUse < this.#limit) {
      this.#inUse++
      this.#waiting.shift()!()
    }
  }
}
