import { hash } from 'node:crypto'
import { DigestTable } from './digest-table.js'
import type { Line } from './line.js'

// The recipes in this file are permanent: after a change, a rerun of an old batch would run every line again.
const digest = (...parts: unknown[]): string => hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 20)

type Content = Pick<Line, 'operation' | 'onBehalfOf' | 'ticket'> & { fingerprint: string }

/** Gives lines their ids, and sees that the ids which they bring do not clash. */
export class Ids {
  readonly #occurrences = new DigestTable()
  readonly #given = new DigestTable()

  constructor(private readonly batch: string | undefined) {}

  /** An id from the batch's name, the line's content and its count among equal lines. Its position plays no part. */
  derive({ operation, fingerprint, onBehalfOf, ticket }: Content): string {
    const content = digest(this.batch, operation, fingerprint, onBehalfOf, ticket)
    const occurrence = this.#occurrences.update(content, (count) => count + 1)
    return `${this.batch}:${content}:${occurrence}`
  }

  /** Notes a line's own id. Returns false if an earlier line has it for another input. */
  claim(id: string, { operation, fingerprint, onBehalfOf }: Content): boolean {
    // A clash that slips through these 30 bits still gets 422 from the worker.
    const input = (Buffer.from(fingerprint, 'base64url').readUInt32LE() >>> 2) + 1
    return this.#given.update(digest(id, operation, onBehalfOf), (first) => first || input) === input
  }
}

/** The id of a refused line's one further attempt. */
export const retryId = (id: string): string => `retry:${digest(id)}`
