import { codecFor } from '../codecs/index.js'
import { type HeaderNames, headerText } from '../core/headers.js'

/**
 * What a reply says about its request.
 * - `succeeded`: it committed. Final.
 * - `refused`: it was turned down, and the refusal is stored. Final.
 * - `rejected`: no copy of this call ran, and nothing is stored.
 * - `unknown`: it may yet run. Resend it under the same id.
 */
export type Outcome = 'succeeded' | 'refused' | 'rejected' | 'unknown'

/** A whole reply, of any status. */
export class Reply {
  readonly status: number
  /** Whether it is the stored reply of an earlier run. */
  readonly replayed: boolean
  /** ISO 8601 time of the run that committed, if one did. */
  readonly processedAt: string | undefined
  /** For status 410, whose body has passed its retention: how the request ended. */
  readonly originalStatus: number | undefined
  readonly #othersUnanswered: boolean

  constructor(
    /** The request's id. */
    readonly id: string,
    readonly body: string,
    readonly contentType: string | undefined,
    readonly headers: Readonly<Record<string, unknown>>,
    names: HeaderNames,
    /** Whether another copy of the request has had no answer. */
    othersUnanswered = false,
  ) {
    this.#othersUnanswered = othersUnanswered
    this.status = Number(headers[names.status])
    this.replayed = headerText(headers[names.replayed]) === 'true'
    this.processedAt = headerText(headers[names.processedAt])
    this.originalStatus = Number(headers[names.originalStatus]) || undefined
  }

  /** For status 410, the outcome of the original run: `unknown` if even that is forgotten. */
  get outcome(): Outcome {
    const expired = this.status === 410
    const status = (expired ? this.originalStatus : this.status) ?? 500
    if (status === 200) return 'succeeded'
    if (!(status >= 400 && status < 500)) return 'unknown'
    if (expired || this.processedAt) return 'refused'
    // Another copy may be with a worker that accepts it, as during a deploy. Only a reused id stops every copy.
    return this.#othersUnanswered && status !== 422 ? 'unknown' : 'rejected'
  }

  /** Whether every resend would get this answer too. */
  get final(): boolean {
    return this.status === 200 || this.status === 410 || this.outcome === 'refused'
  }

  /** The body as data. From XML, every leaf is a string. */
  fields(): unknown {
    return codecFor(this.contentType).decodeReply(this.body)
  }
}
