import type { Run } from '../chain/run.js'
import type { Scope } from '../chain/scope.js'
import { type Connection, FROZEN_MS } from '../database/connection.js'
import type { Job } from './job.js'
import type { Operation } from './operation.js'
import type { Outcome } from './outcome.js'
import type { Turn } from './scheduler.js'

/** A transaction that takes longer is slow: others start beside it, and it hands back the jobs it has not begun. */
export const SLOW_MS = 100
/** A group whose replies and messages have more bytes than this is split. */
export const MOST_REPLY_BYTES = 32 * 1024 * 1024
const PING_MS = FROZEN_MS / 4
/** A connection that is silent for this long is given up during the resend check, and later on is looked into. */
const SILENT_MS = 5000
/** How long a request in a shared transaction may keep finished ones from their commit. */
const OVERRUN_MS = 500
const NO_HANDLER_TIMEOUT_MS = 10_000

/** A request has outstayed its welcome in a shared transaction. It has not failed. */
export class Overrun extends Error {}

/** The resend check got no answer. */
export class Silence extends Error {}

/** Where a group's jobs go when they leave it early. */
export interface Exits {
  settle(job: Job, outcome: Outcome): void
  putBack(jobs: readonly Job[]): void
}

/** One attempt at some jobs: in one transaction, or where each must have its own, in one after another. */
export class Group {
  /** Absent in a group of jobs with faults, which reach no handler. */
  readonly operation: Operation | undefined
  /** The jobs in this transaction that have passed the resend check, and are still here. */
  runs: Run[] = []
  /** The run for which a new transaction begins right behind this one's end. */
  next: Run | undefined
  phase: 'lookup' | 'handler' | 'commit' | 'over' = 'lookup'
  readonly startedAt = performance.now()
  deadline: number
  /** The operation's, as they were when the group began. */
  readonly idleLimitMs: number
  readonly restoresRole: boolean
  /** The transaction's id. */
  xid = ''
  /** Its process on the server. */
  pid = ''
  /** The handler call in progress. */
  scope: Scope | undefined
  /** In a shared transaction: which run is in progress, and since when. */
  current: { index: number; since: number } | undefined
  /** Rejects when the group is given up, for a handler may never return. */
  readonly interrupted: Promise<never>
  #interrupt!: (reason: Error) => void
  #watchedAt = this.startedAt
  #longestPauseMs = 0
  #bytesRead = 0
  #checked = false
  /** Runs that have passed the resend check, and wait for a transaction of their own. */
  #queued: Run[] = []
  /** Silence before this time does not count: it has been looked into, or we were too busy to listen. */
  #listeningSince = this.startedAt

  constructor(
    readonly turn: Turn,
    readonly connection: Connection,
    private readonly exits: Exits,
  ) {
    const first = turn.jobs[0]!
    this.operation = first.fault ? undefined : first.operation
    this.idleLimitMs = this.operation?.idleLimitMs ?? FROZEN_MS
    this.restoresRole = this.operation?.switchesRole ?? false
    const fresh = this.startedAt + (this.operation?.timeoutMs ?? NO_HANDLER_TIMEOUT_MS)
    this.deadline =
      turn.jobs.length > 1 ? fresh : Math.max(first.deadline ?? fresh, Math.min(fresh, this.startedAt + SLOW_MS))
    this.interrupted = new Promise((_, reject) => (this.#interrupt = reject))
  }

  /** The jobs that have not left early. */
  get jobs(): Job[] {
    return this.#checked ? this.runs.map((run) => run.job) : this.turn.jobs
  }

  /** Whether the event loop has stood still for so long that the server may have ended the transaction as idle. */
  get seemedFrozen(): boolean {
    return Math.max(this.#longestPauseMs, performance.now() - this.#watchedAt) >= this.idleLimitMs - PING_MS
  }

  /** Ends the lookup: some jobs have their outcome, and the others go on. */
  proceed(answered: readonly (readonly [Job, Outcome])[], runs: Run[]): void {
    this.enter('handler')
    this.#checked = true
    // The server's slowness so far is not the handler's.
    this.deadline += performance.now() - this.startedAt
    if (this.operation?.form === 'own') this.#queued = runs.splice(1)
    this.runs = runs
    for (const [job, outcome] of answered) this.exits.settle(job, outcome)
  }

  /** Chooses the run of the next transaction, if one is queued. A failure's hook needs the connection first. */
  reserveNext(): boolean {
    const isLast = performance.now() - this.startedAt > SLOW_MS || this.runs[0]?.failure || this.connection.spoiled
    if (isLast) this.#giveBack(this.#queued.splice(0))
    this.next = this.#queued.shift()
    return this.next !== undefined
  }

  /** Moves on to the next transaction, which has begun. */
  advance(): void {
    this.runs = [this.next!]
    this.next = this.scope = undefined
    this.deadline = performance.now() + this.operation!.timeoutMs
    this.phase = 'handler'
  }

  /** Ends the group after a failure, which is none of the queued runs' business. */
  abandon(): void {
    this.phase = 'over'
    this.#giveBack([...(this.next ? [this.next] : []), ...this.#queued.splice(0)])
  }

  /** @throws if the group was given up meanwhile, so that a chain that wakes late does nothing more. */
  enter(phase: 'handler' | 'commit'): void {
    if (this.phase === 'over') throw new Error('The transaction is over')
    this.phase = phase
  }

  /** Lets another transaction have the runs from `index` on, but for those that already have their answer. */
  handBack(index: number): void {
    if (this.phase === 'over') return
    const rest = this.runs.splice(index)
    this.runs.push(...rest.filter((run) => run.failure))
    this.#giveBack(rest.filter((run) => !run.failure))
  }

  #giveBack(runs: readonly Run[]): void {
    if (runs.length === 0) return
    const jobs = runs.map((run) => run.job)
    // So a stopping worker, or one that holds too many, may leave them to others.
    for (const job of jobs) job.started = false
    this.exits.putBack(jobs)
  }

  /** Checks the clocks. The engine calls it many times a second. */
  watch(now: number): void {
    const { connection, current } = this
    if (now - this.#watchedAt > SILENT_MS / 5 || connection.bytesRead !== this.#bytesRead) this.#listeningSince = now
    this.#bytesRead = connection.bytesRead
    this.#longestPauseMs = Math.max(this.#longestPauseMs, now - this.#watchedAt)
    this.#watchedAt = now
    if (now - this.startedAt > SLOW_MS) this.#giveBack(this.#queued.splice(0))
    const silent = connection.busy && now - Math.max(connection.usedAt, this.#listeningSince) > SILENT_MS
    if (this.phase === 'over') {
      if (silent) connection.discard()
    } else if (connection.lost) {
      this.#interrupt(connection.transient as Error)
    } else if (this.phase === 'lookup') {
      if (silent) connection.lose(new Silence(`No answer to the resend check within ${SILENT_MS} ms`))
    } else if (now > this.deadline) {
      this.#interrupt(new DOMException('The operation timed out', 'TimeoutError'))
    } else if (current && current.index > 0 && now - current.since > OVERRUN_MS) {
      this.#interrupt(new Overrun('The request is too slow to share a transaction, and runs again in its own'))
    } else if (silent) {
      this.#listeningSince = now
      void connection.verify(this.pid)
    } else {
      if (current && now - this.startedAt > SLOW_MS) this.handBack(current.index + 1)
      if (now - connection.usedAt > PING_MS) connection.ping()
    }
  }
}
