import type { Connection } from '../postgres/connection.js'
import type { Scope } from '../postgres/scope.js'
import { Attempt } from './attempt.js'
import { type GroupPlan, type Sharing, SLOW_MS } from './plan.js'
import { Results } from './results.js'
import type { Runtime } from './runtime.js'

/** A group whose replies and messages have more bytes than this is split. */
export const MOST_REPLY_BYTES = 32 * 1024 * 1024

/**
 * A group on its way through the chain.
 *
 * | Phase     | The connection                            | Next                                                     |
 * |-----------|-------------------------------------------|----------------------------------------------------------|
 * | `lookup`  | begins, and reads the stored replies      | `handler`                                                |
 * | `handler` | belongs to the app's code                 | `commit`                                                 |
 * | `commit`  | saves and commits                         | `handler`, if another transaction is chained; or `over`  |
 * | `over`    | is given back. Any phase leads here on an error, while the handler may still be running |            |
 */
export class Group {
  phase: 'lookup' | 'handler' | 'commit' | 'over' = 'lookup'
  /** Those in the present transaction. */
  attempts: Attempt[]
  readonly results: Results
  readonly startedAt = performance.now()
  /** When the handler of the present transaction began, and how long it has. */
  handlerSince = this.startedAt
  timeoutMs: number
  /** The transaction's id, and its process on the server. */
  xid = ''
  pid = ''
  /** The handler call in progress. */
  scope: Scope | undefined
  /** In a shared transaction: which attempt is in progress, and since when. */
  current: { index: number; since: number } | undefined
  sharing: Sharing | undefined
  /** The attempt whose transaction begins right behind the present one's end. */
  next: Attempt | undefined
  /** Attempts that have passed the checks, and wait for a transaction of their own. */
  #queued: Attempt[] = []

  constructor(
    readonly plan: GroupPlan,
    readonly connection: Connection,
    readonly runtime: Runtime,
  ) {
    this.results = new Results(plan.members.length)
    this.attempts = plan.members.map((member, index) => new Attempt(member, index, this.results))
    this.timeoutMs = plan.timeoutMs
  }

  get isSlow(): boolean {
    return performance.now() - this.startedAt > SLOW_MS
  }

  /** @throws if the group was given up meanwhile, so that a chain that wakes late does nothing more. */
  enter(phase: 'handler' | 'commit'): void {
    if (this.phase === 'over') throw new Error('The transaction is over')
    this.phase = phase
  }

  /** Ends the lookup. These attempts go on: together, or one by one if each must have a transaction of its own. */
  proceedWith(attempts: Attempt[]): void {
    this.handlerSince = performance.now()
    if (this.plan.operation?.form === 'own') this.#queued = attempts.splice(1)
    this.attempts = attempts
  }

  /** Chooses the attempt of the next transaction, if one is queued. A failure's hook needs the connection first. */
  reserveNext(): boolean {
    if (this.isSlow || this.attempts[0]?.failure || this.connection.spoiled) this.handBackQueued()
    this.next = this.#queued.shift()
    return this.next !== undefined
  }

  /** Moves on to the next transaction, which has begun. */
  advance(): void {
    this.attempts = [this.next!]
    this.next = this.scope = undefined
    this.handlerSince = performance.now()
    this.timeoutMs = this.plan.operation!.timeoutMs
    this.phase = 'handler'
  }

  /** Ends the group after an error, which is none of the queued attempts' business. */
  abandon(): void {
    this.phase = 'over'
    this.next?.end({ kind: 'handed-back' })
    this.handBackQueued()
  }

  handBackQueued(): void {
    for (const attempt of this.#queued.splice(0)) attempt.end({ kind: 'handed-back' })
  }

  /** Lets another group have the attempts from `index` on, but for those that already have their answer. */
  handBackFrom(index: number): void {
    if (this.phase === 'over') return
    for (const attempt of this.attempts.splice(index)) {
      if (attempt.failure) this.attempts.push(attempt)
      else attempt.end({ kind: 'handed-back' })
    }
  }
}
