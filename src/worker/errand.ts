import { backoff } from '../backoff.js'
import { type Failure, isRefusal, Paused } from '../chain/failure.js'
import { replyOf } from '../desk/reply.js'
import type { Submission } from '../desk/submission.js'
import type { ParkCause } from '../engine/events.js'
import { isOrdered } from '../engine/intake.js'
import type { Job } from '../engine/job.js'
import type { Outcome } from '../engine/outcome.js'
import type { Runtime } from '../engine/runtime.js'
import type { Message } from '../protocol/message.js'
import type { Journal } from '../replay/journal.js'
import { describeError } from '../setup-error.js'
import type { Custody } from './custody.js'
import type { Replier } from './replier.js'
import type { Subscription } from './subscription.js'

/** What all of a worker's errands share. */
export interface Office {
  readonly runtime: Runtime
  readonly replier: Replier
  readonly journal: Journal | undefined
  readonly mostAttempts: number
  /** Called once for each errand. */
  ended(): void
}

/** One request's way through a worker, from its outcome on: to its reply, to another attempt, or to the parked ones. */
export class Errand implements Submission {
  operations: readonly string[] | undefined
  gate: Promise<unknown> | undefined
  fault: Failure | undefined
  oneWay: boolean
  resumed = false
  alone = false
  /** Where it was delivered, unless it came from the waiting table. */
  subscription: Subscription | undefined
  /** How often it has failed before. */
  attempts = 0

  constructor(
    readonly message: Message,
    readonly queue: string,
    private readonly custody: Custody,
    private readonly office: Office,
  ) {
    this.oneWay = !message.properties.replyTo
  }

  settled(job: Job, outcome: Outcome | undefined): void {
    if (!outcome) return this.#end(this.custody.giveBack(isOrdered(job)))
    const recording = this.#record(job, outcome)
    if (!recording) return this.#answer(job, outcome)
    recording.then(
      () => this.#answer(job, outcome),
      (error: unknown) => this.#end(Promise.reject(error)),
    )
  }

  /** What must be on disk before anyone hears of it. A replay too: the run that committed may never have learnt so. */
  #record(job: Job, { processedAt, status, replayed }: Outcome): Promise<void> | undefined {
    const { journal, runtime } = this.office
    if (!journal || !processedAt || status === 410) return undefined
    const { id, operation, login, sender, user, ticket } = job.request
    const entry = {
      message: this.message,
      id: id!,
      operation,
      login,
      sender,
      user,
      ticket,
      status,
      replayed,
      processedAt,
    }
    return runtime.database.persist('write the journal', () => journal.append(entry))
  }

  #answer(job: Job, outcome: Outcome): void {
    const { failure } = outcome
    if (failure && failure === this.fault && failure.code === 'parked') {
      const parking = this.#park(job, 'crash', 'It was running when workers crashed or froze, also when it ran alone.')
      return this.#end(parking.then(() => this.oneWay || new Promise((sent) => this.#reply(job, outcome, sent))))
    }
    if (this.oneWay) return this.#end(this.#dispose(job, outcome))
    this.#reply(job, outcome, (refusal) =>
      this.#end(refusal ? this.#retry(job, 'reply-refused', refusal) : this.custody.finish()),
    )
  }

  #reply(job: Job, outcome: Outcome, sent: (refusal?: string) => void): void {
    const { replier, runtime } = this.office
    const reply = replyOf(job, outcome, runtime.headerNames)
    replier.send({ request: this.message.properties, reply, suspect: this.attempts > 0, sent })
  }

  /** Nobody hears of a one-way request's failure, so it is kept. */
  #dispose(job: Job, { failure, processedAt }: Outcome): Promise<void> | void {
    if (!failure || processedAt) return this.custody.finish()
    const detail = `${failure.status} ${failure.code}: ${failure.message}`
    if (isRefusal(failure) || failure.status === 403) return this.#park(job, 'refused', detail)
    if (failure.status < 500) return this.#park(job, 'invalid', detail)
    if (failure instanceof Paused) return this.#shelve(job.request.operation)
    if (failure.code === 'parked') return this.#park(job, 'crash', detail)
    return this.#retry(job, 'failed', failure.code === 'internal' ? describeError(failure.cause) : detail)
  }

  /** Waits out a pause. Until its row can be seen, only the count keeps later requests from passing it at a resume. */
  async #shelve(paused: string): Promise<void> {
    const { shelving } = this.office.runtime
    const count = (change: number): unknown => shelving.set(paused, (shelving.get(paused) ?? 0) + change)
    count(1)
    await this.custody.postpone({ paused, attempts: this.attempts }).finally(() => count(-1))
  }

  #retry(job: Job, cause: ParkCause, detail: string): Promise<void> {
    const attempts = this.attempts + 1
    if (attempts >= this.office.mostAttempts) return this.#park(job, cause, detail)
    return this.custody.postpone({ attempts, delayMs: backoff(attempts, 500, 300_000) })
  }

  #park(job: Job, cause: ParkCause, detail: string): Promise<void> {
    return this.custody.park({ queue: this.queue, message: this.message, job, cause, detail })
  }

  /** A last step fails only when the worker stops without its database. The request then stays in its custody. */
  #end(lastStep: Promise<unknown> | void): void {
    const { office } = this
    if (lastStep) void lastStep.catch(() => {}).then(() => office.ended())
    else office.ended()
  }
}
