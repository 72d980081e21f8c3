import { randomUUID } from 'node:crypto'
import { SpanKind } from '@opentelemetry/api'
import { Broker } from '../amqp/broker.js'
import type { Handlers } from '../core/handler.js'
import { checkOptions } from '../core/check-options.js'
import { type HeaderNames, headerNames, typedHeaders } from '../core/headers.js'
import { setting } from '../core/settings.js'
import { endSpan, injectTrace, messagingAttributes, tracer, tracingEnabled } from '../core/tracing.js'
import { Call } from './call.js'
import { type CallError, errorOf } from './errors.js'
import { checkOwnHeaders, requestHeaders } from './headers.js'
import { CALL_OPTIONS, type CallOptions, CLIENT_OPTIONS, type ClientOptions, positive } from './options.js'
import type { Reply } from './reply.js'
import { checkRequest, jsonRequest, type RawRequest, xmlRequest } from './request.js'
import { Resender } from './resender.js'
import type { InputOf, OutputOf } from './types.js'
import { REPLY_TO } from './transport.js'
import { type HeldLock, type LockOptions, withLock } from './with-lock.js'

/** A caller that resends by itself, under one id, until it has an answer or its deadline passes. */
export class Client<H extends Handlers = Handlers> {
  readonly #login: string
  readonly #queue: string
  readonly #timeoutMs: number
  readonly #names: HeaderNames
  readonly #resender: Resender
  #serial = 0

  private constructor(options: ClientOptions) {
    checkOptions('connect()', options, CLIENT_OPTIONS)
    const { queue = setting('queue')[0], timeoutMs = 60_000, resendAfterMs = 5000 } = options
    const broker = new Broker(options)
    this.#login = broker.login
    this.#queue = queue
    this.#timeoutMs = positive('timeoutMs', timeoutMs)
    this.#names = headerNames(options.headerNames)
    // Past a day, the doubling would outgrow what a timer can hold.
    const firstResendMs = Math.min(positive('resendAfterMs', resendAfterMs), 86_400_000)
    this.#resender = new Resender(broker, this.#queue, this.#names, firstResendMs)
  }

  /** @see connect */
  static async connect<H extends Handlers>(options: ClientOptions): Promise<Client<H>> {
    const client = new Client<H>(options)
    await client.#resender.transport.open()
    return client
  }

  /** Runs an operation and returns its result. @throws CallError, whose class tells what became of the request. */
  async call<Operation extends keyof H & string>(
    operation: Operation,
    input: InputOf<H, Operation>,
    options: CallOptions = {},
  ): Promise<OutputOf<H, Operation>> {
    const call = this.#prepare(jsonRequest(operation, input), options, REPLY_TO)
    const reply = (await this.#start(call))!
    if (reply.status !== 200) throw errorOf(reply, call.firstSentAt)
    return reply.fields() as OutputOf<H, Operation>
  }

  /** Sends a `<request>` document, as text or as the bytes of a file. Like `request`, it returns any reply. */
  async callXml(xml: string | Buffer, options?: CallOptions): Promise<Reply> {
    return this.request(xmlRequest(xml), options)
  }

  /** Returns the whole reply, whatever its status; only a 503 is resent. @throws CallError if there is none. */
  async request(request: RawRequest, options: CallOptions = {}): Promise<Reply> {
    return (await this.#start(this.#prepare(checkRequest(request), options, REPLY_TO)))!
  }

  /** Sends a one-way request. Resolves with its id once the broker has confirmed it. */
  async send<Operation extends keyof H & string>(
    operation: Operation,
    input: InputOf<H, Operation>,
    options?: CallOptions,
  ): Promise<string> {
    return this.sendRaw(jsonRequest(operation, input), options)
  }

  /** Like `send`, for a body that is already encoded. */
  async sendRaw(request: RawRequest, options: CallOptions = {}): Promise<string> {
    const call = this.#prepare(checkRequest(request), options, undefined)
    await this.#start(call)
    return call.properties.messageId
  }

  /**
   * Runs `work` under a general lock: waits for it, renews it, and releases it.
   * @throws LockTimeoutError if it never got the lock, and LockLostError if it did not keep it to the end.
   */
  withLock<T>(
    id: number | bigint | string,
    options: LockOptions,
    work: (lock: HeldLock) => T | Promise<T>,
  ): Promise<T> {
    return withLock((request, callOptions) => this.request(request, callOptions), id, options, work)
  }

  /** Disconnects. Calls that are still open fail with an unknown outcome. */
  close(): Promise<void> {
    return this.#resender.close()
  }

  #prepare({ content, contentType, type }: RawRequest, options: CallOptions, replyTo: string | undefined): Call {
    checkOptions('A call', options, CALL_OPTIONS)
    checkOwnHeaders(options, this.#names)
    const { id = randomUUID(), timeoutMs = this.#timeoutMs, firstSentAt, signal } = options
    const properties = {
      messageId: id,
      correlationId: undefined,
      userId: this.#login,
      timestamp: firstSentAt && Math.floor(firstSentAt.getTime() / 1000),
      headers: typedHeaders(requestHeaders(options, this.#names)),
      persistent: true,
      mandatory: true,
      replyTo,
      contentType,
      type,
    }
    return new Call(++this.#serial, content, properties, performance.now() + positive('timeoutMs', timeoutMs), signal)
  }

  #start(call: Call): Promise<Reply | undefined> {
    return tracingEnabled() ? this.#startTraced(call) : this.#resender.start(call)
  }

  async #startTraced(call: Call): Promise<Reply | undefined> {
    const { properties } = call
    const span = tracer().startSpan(`send ${this.#queue}`, {
      kind: properties.replyTo ? SpanKind.CLIENT : SpanKind.PRODUCER,
      attributes: messagingAttributes('send', this.#queue, this.#queue, properties.messageId, properties.type),
    })
    properties.headers = injectTrace(properties.headers, span)
    try {
      const reply = await this.#resender.start(call)
      span.setAttributes({ 'reprise.status': reply?.status, 'reprise.replayed': reply?.replayed })
      endSpan(span, reply && reply.status !== 200 ? String(reply.status) : undefined)
      return reply
    } catch (error) {
      endSpan(span, (error as CallError).code)
      throw error
    }
  }
}

/**
 * Connects to the broker; from then on the client reconnects by itself. `connect<typeof handlers>()` types its calls.
 * @throws TypeError for an option that is unknown or malformed, and SetupError if this first connection fails.
 */
export const connect = <H extends Handlers = Handlers>(options: ClientOptions = {}): Promise<Client<H>> =>
  Client.connect<H>(options)
