import { randomUUID } from 'node:crypto'
import { headerText } from '../core/headers.js'
import { errorOf } from './errors.js'
import type { CallOptions } from './options.js'
import type { Reply } from './reply.js'
import { jsonRequest, type RawRequest } from './request.js'

/** The part of a lease that is relied on. The rest lets work stop before another holder can start. */
const TRUSTED_PART = 0.9
const RELEASE_TIMEOUT_MS = 5000

export type Requester = (request: RawRequest, options: CallOptions) => Promise<Reply>

/** One would-be holder's requests for one general lock. */
export class Lease {
  /** When the last request that was granted was first sent, on the clock of `performance.now()`. */
  #grantedAt = -Infinity
  // Processes that share a login are one user, and only the holder tells them apart.
  readonly #holder = randomUUID()

  constructor(
    private readonly requester: Requester,
    private readonly lock: { id: string; 'doc-type': string },
    readonly leaseMs: number,
    private readonly onBehalfOf: number | undefined,
  ) {}

  /** The most time that can have passed since the last grant. */
  get ageMs(): number {
    return performance.now() - this.#grantedAt
  }

  /** How much longer the lock is surely ours. */
  get remainingMs(): number {
    return this.leaseMs * TRUSTED_PART - this.ageMs
  }

  /** Takes or renews the lock. Returns its fence, or nothing if another has it. */
  async take(timeoutMs: number, signal?: AbortSignal): Promise<string | undefined> {
    // The reply may be late, or a replay, but the grant cannot be older than the first send.
    const sentAt = performance.now()
    const reply = await this.#ask({ lock: true, timeout: Math.ceil(this.leaseMs) / 1000 }, timeoutMs, signal)
    if (reply.status !== 200) throw errorOf(reply, undefined)
    if ((reply.fields() as { status?: string }).status !== 'ok') return undefined
    this.#grantedAt = sentAt
    return headerText(reply.headers.fence)
  }

  /** Never throws: a lock that could not be released expires. */
  async release(): Promise<void> {
    await this.#ask({ lock: false }, Math.min(this.leaseMs, RELEASE_TIMEOUT_MS)).catch(() => {})
  }

  #ask(fields: object, timeoutMs: number, signal?: AbortSignal): Promise<Reply> {
    const request = jsonRequest('general-lock', { ...this.lock, holder: this.#holder, ...fields })
    return this.requester(request, { timeoutMs: Math.max(1, timeoutMs), signal, onBehalfOf: this.onBehalfOf })
  }
}
