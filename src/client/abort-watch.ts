/** Watches signals with one listener each, where a listener per call would cost quadratic time and a warning. */
export class AbortWatch<Item> {
  readonly #items = new Map<AbortSignal, Set<Item>>()

  constructor(private readonly onAbort: (item: Item, reason: unknown) => void) {}

  add(signal: AbortSignal, item: Item): void {
    const items = this.#items.get(signal)
    if (items) return void items.add(item)
    this.#items.set(signal, new Set([item]))
    signal.addEventListener('abort', this.#listener)
  }

  delete(signal: AbortSignal, item: Item): void {
    const items = this.#items.get(signal)
    if (!items?.delete(item) || items.size > 0) return
    this.#items.delete(signal)
    signal.removeEventListener('abort', this.#listener)
  }

  readonly #listener = ({ target }: Event): void => {
    const signal = target as AbortSignal
    for (const item of this.#items.get(signal) ?? []) this.onAbort(item, signal.reason)
  }
}
