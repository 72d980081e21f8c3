import { hash } from 'node:crypto'
import { sqlState } from './sql-errors.js'

const MOST_PREPARED = 300
const MOST_WATCHED = 2000
const LONGEST_TEXT = 16_384

/** Decides which statements are prepared, and under which names, for all connections of a pool. */
export class StatementNames {
  /** A name, or `undefined` for a text that is never to be prepared again. */
  readonly #names = new Map<string, string | undefined>()
  readonly #uses = new Map<string, number>()
  #supported = true

  /** The name for a text, once it has been used `threshold` times. Equal names mean equal texts, in any process. */
  nameOf(text: string, threshold: number): string | undefined {
    if (!this.#supported || text.length > LONGEST_TEXT) return undefined
    const name = this.#names.get(text)
    if (name || this.#names.has(text) || this.#names.size >= MOST_PREPARED * (threshold > 1 ? 1 : 2)) return name
    const uses = (this.#uses.get(text) ?? 0) + 1
    if (this.#uses.size >= MOST_WATCHED) this.#uses.clear()
    if (uses < threshold) this.#uses.set(text, uses)
    else this.#names.set(text, `reprise_${hash('sha1', text, 'base64url')}`)
    return this.#names.get(text)
  }

  /** Hears that a prepared statement failed. True if being prepared may be the cause, so that it deserves a retry. */
  blame(text: string, error: unknown): boolean {
    const state = sqlState(error) ?? ''
    // A pooler that moves us between servers, as PgBouncer before 1.21 does, loses or repeats the names.
    if (state === '26000' || state === '42P05') this.#supported = false
    // After a change of a table, the types that were fixed at preparation may no longer fit.
    else if (/^(0A000|42883|42804|22003)$/.test(state)) this.#names.set(text, undefined)
    else return false
    return true
  }
}
