import { guardDataSource } from '../chain/current-db.js'
import { asFailure, type Failure, isFailure } from '../chain/failure.js'
import { initialize } from '../database/data-source.js'
import { requireMigrated } from '../database/migrate.js'
import { requireJavaScriptDriver } from '../database/pool-of.js'
import { sqlOf } from '../database/sql.js'
import type { App } from '../engine/app.js'
import { Engine } from '../engine/engine.js'
import { Job } from '../engine/job.js'
import { failed, type Outcome } from '../engine/outcome.js'
import { type Runtime, runtimeOf } from '../engine/runtime.js'
import type { Message } from '../protocol/message.js'
import { checkInput } from './check-input.js'
import { Logins } from './logins.js'
import { type Reading, readRequest } from './read-request.js'
import { type Reply, replyOf } from './reply.js'
import { report, startTrace } from './report.js'
import type { Submission } from './submission.js'

/** Where messages become jobs for the engine, whether they come from the broker, a table, a file or a test. */
export class Desk {
  readonly #engine: Engine
  readonly #logins: Logins
  readonly #unguard: () => void

  private constructor(readonly runtime: Runtime) {
    this.#engine = new Engine(runtime, this.#settled)
    this.#logins = new Logins(runtime.database)
    this.#unguard = guardDataSource(runtime.database.dataSource)
  }

  /** @throws SetupError unless the app is sound, and its database is there and migrated. */
  static async open(app: App): Promise<Desk> {
    const runtime = runtimeOf(app)
    const dataSource = await initialize(app.dataSource)
    requireJavaScriptDriver(dataSource)
    await requireMigrated(sqlOf(dataSource), app)
    return new Desk(runtime)
  }

  /** Whether it could run more requests than it has. */
  get hungry(): boolean {
    return this.#engine.hungry
  }

  /** Answers one message. Those handed in together are grouped. */
  handle(message: Message, known?: Pick<Submission, 'sender' | 'recordedAt'>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const settled = (job: Job, outcome: Outcome | undefined): void =>
        outcome ? resolve(replyOf(job, outcome, this.runtime.headerNames)) : reject(new Error('Reprise has stopped'))
      this.submit({ ...known, message, settled })
    })
  }

  submit(submission: Submission): void {
    const reading = readRequest(submission, this.runtime)
    const { job, unreadable } = reading
    startTrace(job, submission.queue)
    job.readInput = () => readInput(job, this.runtime)
    const { gate } = submission
    const turnedAway = unreadable ?? (gate ? undefined : precheck(reading))
    // A gateway's right comes before anything else, and only the database knows it.
    if (turnedAway && !job.delegated) return this.#settled(job, failed(job, turnedAway))
    const sender = (): number | Promise<number> => submission.sender ?? this.#logins.numberOf(job.request.login)
    const identify = (turnedAway: Failure | undefined): Promise<void> | undefined => {
      const number = sender()
      if (typeof number === 'number') return prepare(reading, number, turnedAway)
      return number.then((known) => prepare(reading, known, turnedAway))
    }
    this.#engine.submit(job, gate ? gate.then(() => identify(unreadable ?? precheck(reading))) : identify(turnedAway))
  }

  /** Gives up the chosen requests, of those that have not started. */
  withdraw(chosen: (submission: Submission, job: Job) => boolean): void {
    this.#engine.withdraw((job) => chosen(job.origin as Submission, job))
  }

  /** Resolves when every request in hand is settled. */
  drain(): Promise<void> {
    return this.#engine.drain()
  }

  /** Finishes what it has. The DataSource stays open. */
  async close(): Promise<void> {
    await this.drain()
    this.runtime.database.close()
    this.#unguard()
  }

  readonly #settled = (job: Job, outcome: Outcome | undefined): void => {
    report(job, outcome, this.runtime)
    ;(job.origin as Submission).settled(job, outcome)
  }
}

function precheck({ job, value }: Reading): Failure | undefined {
  try {
    const verdict: unknown = job.origin.fault ? undefined : job.operation?.definition.precheck?.(value)
    if (verdict == null || isFailure(verdict)) return verdict ?? undefined
    // A promise, from a check that is asynchronous by mistake, must not end the process if it rejects.
    Promise.resolve(verdict).catch(() => {})
    throw new TypeError('precheck must return a Failure or nothing, and cannot be asynchronous')
  } catch (error) {
    return asFailure(error)
  }
}

/** A job's input as it was sent, for an attempt after its first. */
async function readInput(
  { request, codec, origin, operation }: Job<Submission>,
  { maxDepth }: Runtime,
): Promise<unknown> {
  const { content, properties } = origin.message
  const again = Object.assign(new Job(request, codec, origin), { operation })
  const { value } = codec.decode(content, properties.contentType, maxDepth)
  // It has had its say, but the first attempt saw whatever it did to the body.
  precheck({ job: again, value, unreadable: undefined })
  await checkInput(again, value)
  if (again.fault) throw again.fault
  return again.input
}

/** Completes a job once its sender is known. One that was turned away gets no key, and so no resend check. */
function prepare({ job, value }: Reading, sender: number, turnedAway: Failure | undefined): Promise<void> | undefined {
  const { request, operation, origin } = job
  if (job.state === 'settled') return undefined
  request.sender = sender
  if (!job.delegated) request.user = sender
  if (!turnedAway && !operation?.definition.readOnly) {
    job.key = [request.id, request.operation, sender, request.user].join('\0')
  }
  job.fault = turnedAway ?? origin.fault ?? job.fault
  return job.fault ? undefined : checkInput(job, value)
}
