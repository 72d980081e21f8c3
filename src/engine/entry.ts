import type { Member } from '../chain/plan.js'
import type { Failure } from '../core/failure.js'
import type { Linked } from '../core/keyed-lists.js'
import type { Request } from '../core/request.js'
import { AttemptHistory } from './attempt-history.js'
import type { NotRun, Processed, Source } from './source.js'

/** Why an entry leaves unfinished. With `paused`, that operation is paused. */
export type LeaveReason = NotRun | { readonly paused: string }

/**
 * The engine's private record of one copy of a request, from its arrival until it is settled.
 *
 * | State      | It waits for                                              | Then                              |
 * |------------|-----------------------------------------------------------|-----------------------------------|
 * | `arriving` | its sender's number, or an asynchronous schema            | `queued` or `copy`                |
 * | `copy`     | the outcome of an earlier copy of the same request        | `settled`, or `queued` without it |
 * | `queued`   | those before it of its ordering key, and for a connection | `running` or `blocked`            |
 * | `blocked`  | those before it of its key to reach the deferred table    | `queued`                          |
 * | `running`  | its attempt                                               | `settled`, `queued` or `sleeping` |
 * | `sleeping` | a short delay before its next attempt                     | `queued`                          |
 * | `leaving`  | the end of the tick, to follow one before it of its key   | `settled`                         |
 *
 * From any state but `running` it can also go to `leaving`, or be settled without another attempt.
 */
export class Entry implements Linked<Entry> {
  readonly arrivedAt = performance.now()
  readonly history = new AttemptHistory()
  state: 'arriving' | 'copy' | 'queued' | 'blocked' | 'running' | 'sleeping' | 'leaving' | 'settled' = 'arriving'
  /** Its neighbours among the entries of its ordering key. */
  before: Entry | undefined
  after: Entry | undefined
  /** One before it has left unfinished for this reason, so it must not run here either. */
  mustLeave: LeaveReason | undefined
  /** It is to leave for the deferred table as soon as it is the first of its key. */
  overflows = false
  /** Later copies that wait for its outcome. */
  copies: Entry[] | undefined
  /** The schema's output, and whether an attempt has had it, so that the next needs a new one. */
  input: unknown
  inputUsed = false
  /** An attempt has begun, so a stopping worker should finish it. */
  started = false
  /** What its source's `beforeStart` has returned. */
  startRecorded: Promise<unknown> | undefined

  constructor(
    /** While it is `arriving`, the provisional one. */
    public request: Request,
    readonly source: Source,
    readonly resolve: (processed: Processed) => void,
  ) {}

  /** The failure with which it is only looked up, if it has one. */
  get fault(): Failure | undefined {
    return this.history.failure ?? this.request.fault
  }

  /**
   * The name of its list in `KeyOrder`. Requests from the deferred table have lists apart, for they are older than any
   * that the broker delivers, and those wait for them.
   */
  get orderList(): string | undefined {
    const { orderingKey, brokerQueue } = this.request
    return orderingKey === undefined || brokerQueue !== undefined ? orderingKey : `\0${orderingKey}`
  }

  /** What the chain gets for the next attempt. */
  toMember(): Member {
    return { request: this.request, input: this.input, fault: this.fault, unknownCommits: this.history.unknownCommits }
  }
}
