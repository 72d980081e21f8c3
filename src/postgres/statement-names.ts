import { hash } from 'node:crypto'
import { sqlState } from './sql-errors.js'

const MOST_PREPARED = 600
const LONGEST_TEXT = 16_384

const BUILT_IN_TYPES =
  'smallint|integer|bigint|int[248]?|real|float[48]|numeric|text|varchar|bool(?:ean)?|bytea|uuid|jsonb?|date|timestamp(?:tz)?|interval'

/**
 * Text that means the same prepared as it does when it is parsed anew. A prepared statement keeps the types that were
 * inferred for its parameters, through any ALTER TABLE, and the values that its literals had then, such as 'today'.
 * So each parameter must be cast to a built-in type, and each literal to text or regclass. Comments could hide either.
 */
const SELF_CONTAINED = new RegExp(
  `^(?:${[
    `[^'"$/-]|-(?!-)|/(?!\\*)`,
    `"[^"]*"`,
    `(?<![\\w")]\\s*)'[^'\\\\]*'::(?:text|regclass)\\b(?!\\s*\\.)`,
    `\\$\\d+::(?:${BUILT_IN_TYPES})\\b(?!\\s*\\.)`,
  ].join('|')})*$`,
  'i',
)

/** Decides which statements are prepared, and under which names, for all connections of a pool. */
export class StatementNames {
  /** A name, or `undefined` for a text that is never to be prepared again. Equal names mean equal texts, in any process. */
  readonly #names = new Map<string, string | undefined>()
  #supported = true

  /** The name for a statement of Reprise's own, whose tables only its migrations change. */
  ofOwn(text: string): string | undefined {
    const name = this.#names.getOrInsertComputed(text, () => `reprise_${hash('sha1', text, 'base64url')}`)
    return this.#supported ? name : undefined
  }

  /** The name for a handler's statement, if preparing it cannot change what it means. */
  ofHandler(text: string): string | undefined {
    if (this.#names.has(text)) return this.ofOwn(text)
    const fits = this.#names.size < MOST_PREPARED && text.length <= LONGEST_TEXT
    return fits && text.includes('$1') && SELF_CONTAINED.test(text) ? this.ofOwn(text) : undefined
  }

  /** Hears that a prepared statement failed. True if being prepared may be the cause, so that it deserves a retry. */
  noteFailure(text: string, error: unknown): boolean {
    const state = sqlState(error)
    // A pooler that moves us between servers, as PgBouncer before 1.21 does, loses or repeats the names.
    if (state === '26000' || state === '42P05') this.#supported = false
    // A change of a table has changed the columns of its result.
    else if (state === '0A000') this.#names.set(text, undefined)
    else return false
    return true
  }
}
