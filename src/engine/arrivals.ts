import type { Request } from '../core/request.js'
import type { Entry } from './entry.js'

/** A request that has its sender's number and has passed its schema, or has a fault. */
export interface Checked {
  readonly request: Request
  readonly input: unknown
}

/**
 * Admits entries once they are checked. An entry's ordering key is unknown until then, so among the operations that
 * have one, none is admitted before those that arrived earlier. A claimed row brings its key along, and needs no such care.
 */
export class Arrivals {
  readonly #line: { readonly entry: Entry; checked?: Checked }[] = []

  constructor(private readonly admit: (entry: Entry, checked: Checked) => void) {}

  /** Returns a promise if `checked` is one. That rejects if the check does. */
  add(entry: Entry, checked: Checked | Promise<Checked>): Promise<void> | undefined {
    const { operation, orderingKey } = entry.request
    const isOrdered = operation?.definition.orderingKey !== undefined && orderingKey === undefined
    if (!(checked instanceof Promise)) {
      if (isOrdered && this.#line.length > 0) this.#line.push({ entry, checked })
      else this.admit(entry, checked)
      return undefined
    }
    const place: { readonly entry: Entry; checked?: Checked } = { entry }
    if (isOrdered) this.#line.push(place)
    return checked.then((known) => {
      place.checked = known
      if (isOrdered) this.advance()
      else if (entry.state === 'arriving') this.admit(entry, known)
    })
  }

  /** Admits those at the front of the line that are checked, and drops those that were settled meanwhile. */
  advance(): void {
    for (let first; (first = this.#line[0]); this.#line.shift()) {
      if (first.entry.state !== 'arriving') continue
      if (!first.checked) return
      this.admit(first.entry, first.checked)
    }
  }
}
