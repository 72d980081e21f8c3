import type { Job, Settle } from './job.js'
import type { Outcome } from './outcome.js'
import type { Scheduler } from './scheduler.js'

/** Lets jobs through to the scheduler: in arrival order, and only one copy of each request at a time. */
export class Intake {
  readonly #firstCopies = new Map<string, Job>()
  /** A job's ordering key is unknown until it is prepared, so none that has one may pass it before then. */
  readonly #line: Job[] = []

  constructor(
    private readonly scheduler: Scheduler,
    private readonly settle: Settle,
  ) {}

  /** Takes a job's place in the line. It goes on once its state is `arrived`, here or at a later `advance`. */
  enter(job: Job): void {
    if (isOrdered(job) && (job.state === 'arriving' || this.#line.length > 0)) this.#line.push(job)
    else if (job.state === 'arrived') this.#admit(job)
  }

  /** Hears that a job is prepared, or gone. */
  advance(job: Job): void {
    if (!isOrdered(job) && job.state === 'arrived') return this.#admit(job)
    while (this.#line.length > 0 && this.#line[0]!.state !== 'arriving') {
      const next = this.#line.shift()!
      if (next.state === 'arrived') this.#admit(next)
    }
  }

  /** Hears that an admitted job is settled. Its copies share the outcome if it is theirs too, or else get their turn. */
  leave(job: Job, outcome: Outcome | undefined): void {
    if (job.key !== undefined) this.#firstCopies.delete(job.key)
    for (const copy of job.copies ?? []) {
      if (copy.state !== 'copy') continue
      const same = copy.fingerprint === job.fingerprint && copy.delegated === job.delegated
      const bothFail = outcome?.failure?.code === 'internal' && !copy.fault && !copy.oneWay && !job.oneWay
      if (same && outcome?.processedAt) this.settle(copy, { ...outcome, replayed: true })
      else if (same && bothFail) this.settle(copy, outcome)
      else if (!this.#follows(copy)) this.scheduler.putBack([copy])
    }
  }

  #admit(job: Job): void {
    this.scheduler.add(job, this.#follows(job) ? 'copy' : 'waiting')
  }

  /** Makes a job wait for an earlier copy of its request, if there is one. Otherwise it is the first from now on. */
  #follows(job: Job): boolean {
    if (job.key === undefined) return false
    const first = this.#firstCopies.get(job.key)
    if (first) (first.copies ??= []).push(job)
    else this.#firstCopies.set(job.key, job)
    return first !== undefined
  }
}

/** Whether a job's operation declares an ordering key. */
export const isOrdered = (job: Job): boolean => job.operation?.definition.orderingKey !== undefined
