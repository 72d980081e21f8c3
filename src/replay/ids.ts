import { hash } from 'node:crypto'
import type { Line } from './line.js'

// The recipes in this file are permanent: after a change, a rerun of an old batch would run every line again.
const digest = (...parts: unknown[]): string =>
  hash('sha256', JSON.stringify(parts), 'buffer').toString('base64url', 0, 15)

type Content = Pick<Line, 'operation' | 'onBehalfOf' | 'ticket'> & { fingerprint: string }

/** Gives lines their ids, and sees that the ids which they bring do not clash. */
export class Ids {
  readonly #occurrences = new Map<string, number>()
  readonly #given = new Map<string, number>()

  constructor(private readonly batch: string | undefined) {}

  /** An id from the batch's name, the line's content and its count among equal lines. Its position plays no part. */
  derive({ operation, fingerprint, onBehalfOf, ticket }: Content): string {
    const content = digest(this.batch, operation, fingerprint, onBehalfOf, ticket)
    const occurrence = (this.#occurrences.get(content) ?? 0) + 1
    this.#occurrences.set(content, occurrence)
    return `${this.batch}:${content}:${occurrence}`
  }

  /** Notes a line's own id. Returns false if an earlier line has it for another input. */
  claim(id: string, { operation, fingerprint, onBehalfOf }: Content): boolean {
    const request = digest(id, operation, onBehalfOf)
    // A small integer takes no memory of its own, and a clash that slips through still gets 422 from the worker.
    const input = hash('sha256', fingerprint, 'buffer').readUIntLE(0, 3)
    if (!this.#given.has(request)) this.#given.set(request, input)
    return this.#given.get(request) === input
  }
}

/** The id of a refused line's one further attempt. */
export const retryId = (id: string): string => `retry:${digest(id)}`
