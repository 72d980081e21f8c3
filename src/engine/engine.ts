import { asFailure, unavailable } from '../chain/failure.js'
import { attempt, type Ends } from './attempt.js'
import { Group, SLOW_MS } from './group.js'
import { Intake } from './intake.js'
import type { Job, Settle } from './job.js'
import { failed, type Outcome } from './outcome.js'
import { blame } from './retry.js'
import type { Runtime } from './runtime.js'
import { Scheduler, type Turn } from './scheduler.js'

const WATCH_MS = 25

/** Takes jobs, runs them in groups, and gives each exactly one outcome. It knows nothing of AMQP or of formats. */
export class Engine {
  readonly #jobs = new Set<Job>()
  readonly #groups = new Set<Group>()
  readonly #scheduler: Scheduler
  readonly #intake: Intake
  /** One timer for all deadlines, which runs while there are jobs. */
  #watch: NodeJS.Timeout | undefined
  #dispatching = false
  #onDrained: (() => void) | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly onSettled: Settle,
  ) {
    this.#scheduler = new Scheduler(runtime.database.slots)
    this.#intake = new Intake(this.#scheduler, this.#settle)
    runtime.database.on('back', () => this.#dispatchSoon())
  }

  /** Whether it could run more than it has. */
  get hungry(): boolean {
    return this.runtime.database.awaySince === undefined && this.#scheduler.hungry
  }

  /** @param preparing Resolves when the job is complete, if it is not yet. The job keeps its place in the order. */
  submit(job: Job, preparing?: Promise<void>): void {
    this.#jobs.add(job)
    this.#watch ??= setInterval(() => this.#checkClocks(), WATCH_MS)
    if (!preparing) job.state = 'arrived'
    this.#intake.enter(job)
    this.#dispatchSoon()
    preparing?.then(
      () => {
        if (job.state !== 'arriving') return
        job.state = 'arrived'
        this.#intake.advance(job)
        this.#dispatchSoon()
      },
      () => this.#settle(job, undefined),
    )
  }

  /** Gives up the chosen jobs, of those that have not started. */
  withdraw(chosen: (job: Job) => boolean): void {
    for (const job of this.#jobs) if (!job.started && chosen(job)) this.#settle(job, undefined)
  }

  /** Resolves when no job is left. While the database is away, the jobs that wait for it are withdrawn. */
  async drain(): Promise<void> {
    if (this.#jobs.size > 0) await new Promise<void>((resolve) => (this.#onDrained = resolve))
  }

  readonly #settle = (job: Job, outcome: Outcome | undefined): void => {
    const { state } = job
    if (state === 'settled') return
    job.state = 'settled'
    this.#jobs.delete(job)
    if (job.doubts)
      for (const { xid, scope } of job.doubts) scope?.announce(xid === job.storedBy ? 'Commit' : 'Rollback')
    this.onSettled(job, outcome)
    if (state === 'arriving') this.#intake.advance(job)
    else if (state !== 'arrived') {
      this.#scheduler.remove(job)
      if (state !== 'copy') this.#intake.leave(job, outcome)
    }
    this.#dispatchSoon()
    if (this.#jobs.size === 0) this.#onDrained?.()
  }

  readonly #ends: Ends = {
    settle: this.#settle,
    putBack: (jobs) => {
      this.#scheduler.putBack(jobs)
      this.#dispatchSoon()
    },
    sleep: (jobs, delayMs) => {
      for (const job of jobs) job.state = 'sleeping'
      setTimeout(() => this.#ends.putBack(jobs.filter((job) => job.state === 'sleeping')), delayMs)
    },
  }

  /** Groups form from what arrives in the same tick, and from what waited. Nothing is delayed to fill one. */
  #dispatchSoon(): void {
    if (this.#dispatching) return
    this.#dispatching = true
    process.nextTick(() => {
      this.#dispatching = false
      if (this.runtime.database.awaySince !== undefined) return
      for (let turn; (turn = this.#scheduler.next());) void this.#run(turn)
    })
  }

  async #run(turn: Turn): Promise<void> {
    for (const job of turn.jobs) job.started = true
    // Before a connection is taken, for a schema may want one too.
    const readable = !turn.jobs.some((job) => job.inputUsed) || (await this.#restoreInputs(turn.jobs))
    const connection = readable && (await this.runtime.database.acquire().catch(() => undefined))
    if (connection) {
      const group = new Group(turn, connection, this.#ends)
      this.#groups.add(group)
      await attempt(group, this.runtime, this.#ends)
      this.#groups.delete(group)
    } else {
      this.#scheduler.putBack(turn.jobs)
    }
    this.#scheduler.finish(turn)
    this.#dispatchSoon()
  }

  /** Returns whether every job has its input again. One that has not is now at fault. */
  async #restoreInputs(jobs: readonly Job[]): Promise<boolean> {
    let readable = true
    for (const job of jobs) {
      await job.restoreInput().catch((error: unknown) => {
        blame(job, job.fault ?? asFailure(error))
        readable = false
      })
    }
    return readable
  }

  #checkClocks(): void {
    const now = performance.now()
    for (const group of this.#groups) {
      group.watch(now)
      if (now - group.startedAt < SLOW_MS || group.turn.slow) continue
      this.#scheduler.markSlow(group.turn)
      this.#dispatchSoon()
    }
    const { awaySince } = this.runtime.database
    if (awaySince !== undefined) this.#waitForDatabase(now, awaySince)
    if (this.#jobs.size > 0 || this.#groups.size > 0) return
    clearInterval(this.#watch)
    this.#watch = undefined
  }

  #waitForDatabase(now: number, awaySince: number): void {
    for (const job of this.#jobs) {
      if (job.state === 'running') continue
      // The server's absence is not the handler's slowness.
      job.deadline = undefined
      if (this.#onDrained) this.#settle(job, undefined)
      else if (!job.oneWay && now - Math.max(awaySince, job.arrivedAt) >= this.runtime.unavailableAfterMs) {
        this.#settle(job, failed(job, unavailable('The database is out of reach. Resend under the same id.')))
      }
    }
  }
}
