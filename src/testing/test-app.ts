import { randomUUID } from 'node:crypto'
import type { EntityManager } from 'typeorm'
import { guardDataSource } from '../postgres/current-db.js'
import type { Handlers } from '../core/handler.js'
import { checkOptions, type Demands } from '../core/check-options.js'
import { errorOf } from '../client/errors.js'
import { checkOwnHeaders, requestHeaders } from '../client/headers.js'
import { isUser } from '../core/users.js'
import { sqlOf } from '../postgres/sql.js'
import { addRights } from '../store/rights.js'
import { CALL_OPTIONS } from '../client/options.js'
import { Reply } from '../client/reply.js'
import { jsonRequest, type RawRequest, xmlRequest } from '../client/request.js'
import type { InputOf, OutputOf } from '../client/types.js'
import { RequestProcessor } from '../engine/request-processor.js'
import { createLogger, type Logger } from '../core/logger.js'
import type { Message } from '../core/message.js'
import { type TestAppOptions, testedOptions } from './options.js'
import { type PublishedMessage, readOutbox } from './outbox.js'
import { openTestDatabase } from './test-database.js'

/** Who sends a request, and with what. */
export interface TestCallOptions {
  /** Default: a random one. */
  id?: string
  /** The sender's number. Default 1. */
  user?: number
  onBehalfOf?: number
  ticket?: string
  headers?: Record<string, unknown>
}

const TEST_CALL_OPTIONS: Demands<TestCallOptions> = {
  id: CALL_OPTIONS.id,
  user: isUser,
  onBehalfOf: CALL_OPTIONS.onBehalfOf,
  ticket: CALL_OPTIONS.ticket,
  headers: CALL_OPTIONS.headers,
}

/** Handlers behind the real chain, on a database of their own. Requests that are made together are grouped. */
export class TestApp<H extends Handlers = Handlers> {
  /** The throw-away database, to prepare and inspect. */
  readonly db: EntityManager
  /** Drops the database, and stops a server that was started for it. */
  readonly close: () => Promise<void>
  readonly #processor: RequestProcessor
  readonly #sent = new WeakMap<Reply, () => Promise<Reply>>()
  readonly #causes = new WeakMap<Reply, unknown>()

  /** @internal Left out of the declarations, which would otherwise need pg's types. */
  constructor(processor: RequestProcessor, close: () => Promise<void>) {
    this.#processor = processor
    this.close = close
    this.db = processor.runtime.database.dataSource.manager
  }

  /** Like the client's `call`. @throws CallError. For status 500 its `cause` is what the handler threw. */
  async call<Operation extends keyof H & string>(
    operation: Operation,
    input: InputOf<H, Operation>,
    options?: TestCallOptions,
  ): Promise<OutputOf<H, Operation>> {
    const reply = await this.request(operation, input, options)
    if (reply.status === 200) return reply.fields() as OutputOf<H, Operation>
    const error = errorOf(reply, undefined)
    const cause = this.#causes.get(reply)
    throw cause === undefined ? error : Object.assign(error, { cause })
  }

  /** Sends JSON, and returns the whole reply, whatever its status. */
  async request<Operation extends keyof H & string>(
    operation: Operation,
    input: InputOf<H, Operation>,
    options?: TestCallOptions,
  ): Promise<Reply> {
    return this.#send(jsonRequest(operation, input), options)
  }

  /** Sends a `<request>` document, and returns the whole reply. */
  async callXml(xml: string | Buffer, options?: TestCallOptions): Promise<Reply> {
    return this.#send(xmlRequest(xml), options)
  }

  /** Sends the request that got this reply once more. */
  async resend(reply: Reply): Promise<Reply> {
    const again = this.#sent.get(reply)
    if (!again) throw new TypeError("resend() takes a reply from this app's request() or callXml()")
    return again()
  }

  /** Gives a user rights. */
  async grant(user: number, ...rights: string[]): Promise<void> {
    checkOptions('grant()', { user }, TEST_CALL_OPTIONS)
    await addRights(sqlOf(this.db), user, rights)
  }

  /** What committed requests have published, oldest first. Nothing is sent. */
  outbox(): Promise<PublishedMessage[]> {
    return readOutbox(this.db)
  }

  #send({ content, contentType, type }: RawRequest, options: TestCallOptions = {}): Promise<Reply> {
    const names = this.#processor.runtime.headerNames
    checkOptions('A test call', options, TEST_CALL_OPTIONS)
    checkOwnHeaders(options, names)
    const { id = randomUUID(), user = 1 } = options
    const timestamp = Math.floor(Date.now() / 1000)
    const headers = { ...requestHeaders(options, names), [names.sentAt]: timestamp }
    const properties = { messageId: id, userId: `user-${user}`, contentType, type, timestamp, headers }
    return this.#submit({ content, properties }, id, user)
  }

  async #submit(message: Message, id: string, sender: number): Promise<Reply> {
    const { reply: sent, failure } = await this.#processor.answer(message, { sender })
    const reply = new Reply(id, sent.body, sent.contentType, sent.headers, this.#processor.runtime.headerNames)
    this.#sent.set(reply, () => this.#submit(message, id, sender))
    this.#causes.set(reply, failure?.cause)
    return reply
  }
}

/**
 * Opens an app on a new database: on the server of `DATABASE_URL`, or else on a private PostgreSQL.
 * @throws SetupError that says what to do, if there is neither, and TypeError for an unknown option.
 */
export async function testApp<H extends Handlers>(app: TestAppOptions<H>): Promise<TestApp<H>> {
  const options = testedOptions('testApp()', app)
  const { logger = quietLogger() } = options
  const given = (await options.dataSource) ?? {}
  const undos: (() => unknown)[] = []
  const defer = (undo: () => unknown): void => void undos.push(undo)
  const close = async (): Promise<void> => {
    while (undos.length > 0) await undos.pop()!()
  }
  try {
    // A handler that reaches for the app's own DataSource fails here as it would in a worker.
    if ('createQueryRunner' in given) defer(guardDataSource(given))
    const dataSource = await openTestDatabase('createQueryRunner' in given ? given.options : given, options, defer)
    const processor = await RequestProcessor.open({ ...options, dataSource, logger })
    defer(() => processor.close())
    return new TestApp<H>(processor, close)
  } catch (error) {
    await close()
    throw error
  }
}

/** A refusal is an ordinary result of a test, and not worth a line. */
function quietLogger(): Logger {
  const logger = createLogger(process.stderr)
  return { debug() {}, info() {}, warn: logger.warn.bind(logger), error: logger.error.bind(logger) }
}
