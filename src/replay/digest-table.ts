/** Three words of key and one of value. */
const WORDS = 4

/**
 * Maps digests to positive 32-bit integers. It has an entry for every line of a batch, where a `Map` would take
 * 70 MB for a million in place of 33, and refuse more than 16.7 million.
 */
export class DigestTable {
  #slots = new Uint32Array(1024 * WORDS)
  #size = 0
  readonly #key = new Uint32Array(3)

  /** Stores what `change` makes of the digest's value, which is 0 at first, and returns it. */
  update(digest: string, change: (value: number) => number): number {
    if (this.#size * WORDS * 2 >= this.#slots.length) this.#grow()
    const key = this.#key.fill(0)
    for (let at = 0; at < digest.length; at++) key[at % 3] = Math.imul(key[at % 3]!, 131) + digest.charCodeAt(at)
    const slot = this.#claim(key, 0)
    if (this.#slots[slot] === 0) this.#size++
    return (this.#slots[slot] = change(this.#slots[slot]!))
  }

  /** Finds or takes the slot of the key at `words[at]`, and returns the index of its value. */
  #claim(words: Uint32Array, at: number): number {
    const slots = this.#slots
    const a = words[at]!
    const b = words[at + 1]!
    const c = words[at + 2]!
    let slot = ((a ^ b) * WORDS) & (slots.length - 1)
    while (slots[slot + 3] !== 0 && (slots[slot] !== a || slots[slot + 1] !== b || slots[slot + 2] !== c)) {
      slot = (slot + WORDS) & (slots.length - 1)
    }
    slots[slot] = a
    slots[slot + 1] = b
    slots[slot + 2] = c
    return slot + 3
  }

  #grow(): void {
    const old = this.#slots
    this.#slots = new Uint32Array(old.length * 2)
    for (let at = 0; at < old.length; at += WORDS) {
      if (old[at + 3] !== 0) this.#slots[this.#claim(old, at)] = old[at + 3]!
    }
  }
}
