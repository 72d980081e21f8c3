import type { Context as TraceContext } from '@opentelemetry/api'
import type { RequestInfo } from '../chain/context.js'
import type { Failure } from '../chain/failure.js'
import type { Scope } from '../chain/scope.js'
import type { Codec } from '../codecs/codec.js'
import { copyHeaders } from '../protocol/headers.js'
import type { Operation } from './operation.js'
import type { Outcome } from './outcome.js'

/** One copy of a request, from its arrival to its outcome. */
export class Job<Origin = unknown> {
  readonly arrivedAt = performance.now()
  /** Absent if no handler has the request's name. */
  operation: Operation | undefined
  /** The request's key, once its sender is known. A request without one is not looked up, and nothing is stored. */
  key: string | undefined
  fingerprint = ''
  /** The schema's output, if the body passed it. */
  input: unknown
  /** Whether the app's code has had `input`, and so may have changed it. */
  inputUsed = false
  /** Decodes the body again, and passes it through the schema. */
  readInput: (() => Promise<unknown>) | undefined
  orderingKey: string | undefined
  /** Whether it has an `on-behalf-of` header. */
  delegated = false
  /** When it was first sent, in seconds, or why that is not known. */
  sentAt: number | { unknown: string } = 0
  bytes = 0
  /** Nobody waits for its reply, so it is never told 503, and a refusal is parked rather than stored. */
  oneWay = false
  /** It has waited out a pause, and is ahead of the one-way requests that came since. */
  resumed = false
  /** It may have crashed workers, so nothing else runs beside it. */
  alone = false
  /** Its answer, unless a stored reply turns up. A job with a fault does not reach the handler. */
  fault: Failure | undefined
  trace: TraceContext | undefined

  state: 'arriving' | 'arrived' | 'copy' | 'waiting' | 'sleeping' | 'running' | 'settled' = 'arriving'
  /** Its neighbours among the unsettled jobs of its ordering key. */
  before: Job | undefined
  after: Job | undefined
  /** Duplicates that wait for its outcome. */
  copies: Job[] | undefined
  /** The largest group that it may join. It halves with each group that fails. */
  limit = Infinity
  /** It has timed out on a lock, and now takes turns with others that have. */
  contended = false
  started = false
  retries = 0
  /** Set by its first attempt, and shared by the retries. */
  deadline: number | undefined
  /** Its runs whose `COMMIT` got no answer. */
  doubts: { xid: string; scope: Scope | undefined }[] | undefined
  /** The transaction that stored its reply, when the resend check finds one. */
  storedBy: string | undefined

  constructor(
    readonly request: { -readonly [Field in keyof RequestInfo]: RequestInfo[Field] },
    readonly codec: Codec,
    /** Where it came from. The engine only hands it back. */
    readonly origin: Origin,
  ) {}

  /** Makes `input` what was sent again, if an earlier attempt has had it. @throws if the schema now refuses it. */
  async restoreInput(): Promise<void> {
    if (!this.inputUsed) return
    this.inputUsed = false
    this.input = undefined
    this.input = await this.readInput!()
  }

  /** The request as one call of the app's code sees it. Nothing that is done to it reaches another call. */
  handOut(): { input: unknown; request: RequestInfo } {
    this.inputUsed = this.input !== undefined
    return { input: this.input, request: { ...this.request, headers: copyHeaders(this.request.headers) } }
  }
}

/** Hears of each job once: its outcome, or `undefined` if it was withdrawn before it had one. */
export type Settle = (job: Job, outcome: Outcome | undefined) => void
