import { type Runtime, runtimeOf } from '../chain/runtime.js'
import type { App } from '../core/app.js'
import type { Failure } from '../core/failure.js'
import type { Message } from '../core/message.js'
import { failed } from '../core/outcome.js'
import { type ReplyMessage, replyOf } from '../core/reply.js'
import type { Request } from '../core/request.js'
import { guardDataSource } from '../postgres/current-db.js'
import { initialize } from '../postgres/data-source.js'
import { requireJavaScriptDriver } from '../postgres/pool-of.js'
import { sqlOf } from '../postgres/sql.js'
import { requireMigrated } from '../store/migrations.js'
import type { Checked } from './arrivals.js'
import { type CheckedInput, checkInput, precheck } from './check-input.js'
import { Engine } from './engine.js'
import { Logins } from './logins.js'
import { type Reading, readRequest } from './read-request.js'
import { report, startTrace } from './report.js'
import type { Processed, Source } from './source.js'

/** Goes on at once with a value that is there. Most requests need no promise here, and are spared its cost. */
const andThen = <T, U>(value: T | Promise<T>, next: (value: T) => U | Promise<U>): U | Promise<U> =>
  value instanceof Promise ? value.then(next) : next(value)

/** The way into the engine for every message, whether it comes from the broker, a table, a file or a test. */
export class RequestProcessor {
  readonly engine: Engine
  readonly #logins: Logins
  readonly #unguard: () => void

  private constructor(readonly runtime: Runtime) {
    this.engine = new Engine(runtime)
    this.#logins = new Logins(runtime.database)
    this.#unguard = guardDataSource(runtime.database.dataSource)
  }

  /** @throws SetupError unless the app is sound, and its database is there and migrated. */
  static async open(app: App): Promise<RequestProcessor> {
    const runtime = runtimeOf(app)
    const dataSource = await initialize(app.dataSource)
    requireJavaScriptDriver(dataSource)
    await requireMigrated(sqlOf(dataSource), app)
    return new RequestProcessor(runtime)
  }

  /** Reads a message, identifies its sender, checks its input and runs it. Those handed in together are grouped. */
  process(message: Message, source: Source): Promise<Processed> {
    const arrivedAt = performance.now()
    const reading = readRequest(message, source, this.runtime)
    const trace = startTrace(reading.info, reading.operation?.name, message, source.queue)
    const request = this.#requestOf(message, source, reading, trace)
    const after = (reading.operation?.definition.orderingKey && source.afterIfOrdered) || source.after
    if (after && !reading.unreadable) {
      const checked = after.then(() => this.#check(request, reading, source, turnAway(reading, source)))
      return this.engine.process(request, source, checked)
    }
    const turnedAway = turnAway(reading, source)
    // A gateway's right comes before anything else, and only the database knows it. A row has others behind it.
    if (turnedAway && !reading.delegated && source.orderingKey === undefined) {
      const outcome = failed(request, turnedAway)
      report(request, outcome, arrivedAt, this.runtime)
      return Promise.resolve({ request, outcome })
    }
    return this.engine.process(request, source, this.#check(request, reading, source, turnedAway))
  }

  /** Processes a message whose caller is in this process. @throws if the processor is closed first. */
  async answer(message: Message, source: Source): Promise<{ reply: ReplyMessage; failure: Failure | undefined }> {
    const { request, outcome } = await this.process(message, source)
    if (typeof outcome === 'string') throw new Error('Reprise has stopped')
    return { reply: replyOf(request, outcome, this.runtime.headerNames), failure: outcome.failure }
  }

  /** Reads a message as far as its ordering key. The sender's number stays unknown. */
  async readWithoutRunning(message: Message, source: Source): Promise<Request> {
    const reading = readRequest(message, source, this.runtime)
    const request = this.#requestOf(message, source, reading, undefined)
    const checked = await inputOf(reading, turnAway(reading, source))
    return { ...request, orderingKey: checked.orderingKey, fault: checked.fault }
  }

  /** Finishes what it has. The DataSource stays open. */
  async close(): Promise<void> {
    await this.engine.drain()
    this.runtime.database.close()
    this.#unguard()
  }

  /** The provisional request: as much as a reading tells. */
  #requestOf(message: Message, source: Source, reading: Reading, trace: Request['trace']): Request {
    const { info, operation, codec, fingerprint, delegated, sentAt } = reading
    return {
      info,
      operation,
      format: codec,
      replyKey: undefined,
      fingerprint,
      orderingKey: source.orderingKey,
      delegated,
      sentAt,
      bytes: message.content.length,
      oneWay: source.oneWay ?? false,
      brokerQueue: source.consumer && source.queue,
      fault: undefined,
      trace,
      readInput: () => this.#readInput(message, source),
    }
  }

  #check(
    request: Request,
    reading: Reading,
    source: Source,
    turnedAway: Failure | undefined,
  ): Checked | Promise<Checked> {
    const sender = source.sender ?? this.#logins.numberOf(reading.info.login)
    return andThen(sender, (known) => complete(request, reading, known, turnedAway))
  }

  async #readInput(message: Message, source: Source): Promise<unknown> {
    const { operation, codec, value } = readRequest(message, source, this.runtime)
    // Its verdict is known. It runs again because it may change the body, and the first attempt saw that change.
    precheck(operation, value)
    const { input, fault } = await checkInput(operation!, codec, value)
    if (fault) throw fault
    return input
  }
}

/** Why a request is answered without a resend check: it is unreadable, or its operation's `precheck` says so. */
const turnAway = ({ unreadable, operation, value }: Reading, source: Source): Failure | undefined =>
  unreadable ?? (source.fault ? undefined : precheck(operation, value))

/** The schema sees only a request that has no fault yet. */
function inputOf(reading: Reading, turnedAway: Failure | undefined): CheckedInput | Promise<CheckedInput> {
  const fault = turnedAway ?? reading.fault
  return fault ? { fault } : checkInput(reading.operation!, reading.codec, reading.value)
}

/** Completes a request once its sender is known. One that was turned away gets no reply key, and so no resend check. */
function complete(
  request: Request,
  reading: Reading,
  sender: number,
  turnedAway: Failure | undefined,
): Checked | Promise<Checked> {
  const { operation, delegated } = reading
  const info = { ...reading.info, sender, user: delegated ? reading.info.user : sender }
  const hasKey = !turnedAway && !operation?.definition.readOnly
  const replyKey = hasKey ? [info.id, info.operation, sender, info.user].join('\0') : undefined
  return andThen(inputOf(reading, turnedAway), (checked) => ({
    request: {
      ...request,
      info,
      replyKey,
      orderingKey: request.orderingKey ?? checked.orderingKey,
      fault: checked.fault,
    },
    input: checked.input,
  }))
}
