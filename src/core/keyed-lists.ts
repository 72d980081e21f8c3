/** An item that can stand in a {@link KeyedLists}. */
export interface Linked<Item> {
  before?: Item | undefined
  after?: Item | undefined
}

/** A list of items for each ordering key, in the order of their arrival. Any item can leave in constant time. */
export class KeyedLists<Item extends Linked<Item>> {
  readonly #ends = new Map<string, { first: Item; last: Item }>()

  first(key: string): Item | undefined {
    return this.#ends.get(key)?.first
  }

  append(key: string, item: Item): void {
    const ends = this.#ends.get(key)
    if (!ends) return void this.#ends.set(key, { first: item, last: item })
    item.before = ends.last
    ends.last = ends.last.after = item
  }

  /** Takes an item out. If it was the first, returns the one that is first now. */
  remove(key: string, item: Item): Item | undefined {
    const { before, after } = item
    item.before = item.after = undefined
    if (!before && !after) return void this.#ends.delete(key)
    const ends = this.#ends.get(key)!
    if (before) before.after = after
    else ends.first = after!
    if (after) after.before = before
    else ends.last = before!
    return before ? undefined : after
  }
}
