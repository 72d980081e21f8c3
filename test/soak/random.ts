import { hash } from 'node:crypto'

/** A stream of choices that depends only on the seed and the stream's name. */
export class Random {
  #state: number

  constructor(seed: number, name: string) {
    this.#state = (parseInt(hash('sha256', `${seed} ${name}`).slice(0, 8), 16) % 2147483646) + 1
  }

  /** A whole number from 0 up to, but without, the bound. */
  below(bound: number): number {
    this.#state = (this.#state * 48271) % 2147483647
    return Math.floor((this.#state / 2147483647) * bound)
  }

  percent(chance: number): boolean {
    return this.below(100) < chance
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!
  }

  shuffle<T>(items: readonly T[]): T[] {
    const left = [...items]
    return items.map(() => left.splice(this.below(left.length), 1)[0]!)
  }
}

/** Each name as often as its weight says. */
export const byWeight = (table: Record<string, { weight: number }>): string[] =>
  Object.entries(table).flatMap(([name, { weight }]) => Array<string>(weight).fill(name))
