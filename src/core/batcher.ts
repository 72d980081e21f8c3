const MOST_ITEMS = 500

/** Writes items in order, one batch at a time: those that come during a write go together in the next. */
export class Batcher<Item, Result = void> {
  #queue: { item: Item; resolve(result: Result): void; reject(error: unknown): void }[] = []
  #writing = false

  /** @param write Returns one result per item, if there are results. */
  constructor(private readonly write: (items: Item[]) => Promise<readonly Result[] | void>) {}

  add(item: Item): Promise<Result> {
    if (!this.#writing) process.nextTick(() => void this.#drain())
    this.#writing = true
    return new Promise((resolve, reject) => this.#queue.push({ item, resolve, reject }))
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      const batch = this.#queue.splice(0, MOST_ITEMS)
      try {
        const results = await this.write(batch.map(({ item }) => item))
        for (const [index, entry] of batch.entries()) entry.resolve(results?.[index] as Result)
      } catch (error) {
        for (const entry of batch) entry.reject(error)
      }
    }
    this.#writing = false
  }
}
