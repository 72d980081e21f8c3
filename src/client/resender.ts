import type { Message } from 'amqplib'
import type { Broker } from '../amqp/broker.js'
import { explainWrongLogin } from '../amqp/login.js'
import { ACCESS_REFUSED } from '../amqp/probe.js'
import { backoff } from '../core/backoff.js'
import type { HeaderNames } from '../core/headers.js'
import { describeError } from '../core/setup-error.js'
import { AbortWatch } from './abort-watch.js'
import type { Call } from './call.js'
import { OutcomeUnknownError, RejectedError } from './errors.js'
import { Reply } from './reply.js'
import { Silence } from './silence.js'
import { ClientTransport, type TransportListener } from './transport.js'

// Node keeps a list of timers per duration, so fewer distinct durations are cheaper.
const TIMER_GRAIN_MS = 20

/** Sees each call through to its reply, confirm or deadline. A call has one timer, for whichever comes next. */
export class Resender implements TransportListener {
  readonly transport: ClientTransport
  readonly #silence: Silence
  readonly #calls = new Map<number, Call>()
  readonly #unsent = new Set<Call>()
  readonly #aborts = new AbortWatch<Call>((call, reason) => this.#giveUp(call, 'aborted', 'was aborted', reason))
  #position = 0
  #closed = false

  constructor(
    broker: Broker,
    private readonly queue: string,
    private readonly names: HeaderNames,
    resendAfterMs: number,
  ) {
    this.transport = new ClientTransport(broker, queue, this)
    this.#silence = new Silence(resendAfterMs)
  }

  /** Resolves with the reply, or for a one-way request with nothing, on the broker's confirm. */
  start(call: Call): Promise<Reply | undefined> {
    return new Promise((resolve, reject) => {
      call.resolve = resolve
      call.reject = reject
      if (this.#closed) return this.#giveUp(call, 'closed', 'was made on a closed client')
      if (call.signal?.aborted) return this.#giveUp(call, 'aborted', 'was aborted', call.signal.reason)
      if (call.signal) this.#aborts.add(call.signal, call)
      this.#calls.set(call.serial, call)
      this.#send(call)
    })
  }

  close(): Promise<void> {
    this.#closed = true
    for (const call of this.#calls.values()) this.#giveUp(call, 'closed', 'was open when the client closed')
    return this.transport.close()
  }

  reply({ properties, content }: Message): void {
    const { call, position } = this.#copyOf(properties.correlationId)
    if (position) this.#silence.heard(position)
    if (!call) return
    const { contentType, headers = {} } = properties as { contentType?: string; headers?: Record<string, unknown> }
    const { messageId } = call.properties
    const reply = new Reply(
      messageId,
      content.toString(),
      contentType,
      headers,
      this.names,
      ++call.answers < call.copies,
    )
    if (!Number.isInteger(reply.status)) {
      const remedy = new Error("the client's headerNames must be those of the workers")
      return this.#giveUp(call, 'bad-reply', `got a reply without the header "${this.names.status}"`, remedy)
    }
    if (reply.final) return this.#end(call).resolve(reply)
    call.reply = reply
    // This reply speaks for one copy only. Another may be running, and has until the timer to say so.
    if (--call.unanswered > 0) return
    if (reply.status === 503) this.#tryLater(call)
    else this.#end(call).resolve(reply)
  }

  returned({ properties }: Message): void {
    const { call } = this.#copyOf(properties.correlationId)
    if (!call) return
    call.answers++
    call.unanswered--
    // The queue was there for an earlier copy, which may have run. A worker will declare it again.
    if (call.copies > 1) return this.#tryLater(call)
    const remedy = 'Start a worker on it, or check its name and the virtual host.'
    this.#reject(call, 'no-queue', `The queue "${this.queue}" does not exist. ${remedy}`)
  }

  /** Ends the calls that would close every new channel too. */
  refused(error: Error & { code?: number }): void {
    const size = Number(/message size (\d+)/.exec(error.message)?.[1])
    const wrongLogin = explainWrongLogin(error.message)
    for (const call of this.#calls.values()) {
      if (call.content.length === size) {
        this.#reject(call, 'too-large', `RabbitMQ takes no message of ${size} bytes.`)
      } else if (wrongLogin) {
        // This connection has taken no copy, but an earlier one may have.
        if (call.copies === call.unanswered) this.#reject(call, 'wrong-login', wrongLogin)
        else this.#giveUp(call, 'wrong-login', 'could not be resent', new Error(wrongLogin))
      } else if (error.code === ACCESS_REFUSED && call.copies > 0) {
        this.#giveUp(call, 'access-refused', 'was not let in by RabbitMQ', error)
      }
    }
  }

  lost(): void {
    this.#unsent.clear()
    for (const call of this.#calls.values()) {
      call.unanswered = 0
      call.reply = undefined
      this.#unsent.add(call)
    }
  }

  writable(): void {
    for (const call of this.#unsent) {
      if (!this.transport.writable) return
      this.#unsent.delete(call)
      this.#publish(call)
    }
  }

  #send(call: Call): void {
    if (this.transport.writable && this.#unsent.size === 0) return this.#publish(call)
    this.#unsent.add(call)
    this.#wake(call, this.#silence.resendDelayMs(call.silences))
  }

  #publish(call: Call): void {
    const { properties } = call
    const position = (call.position = ++this.#position)
    // In a header too, for a broker can be set to overwrite the property.
    properties.headers[this.names.sentAt] = properties.timestamp ??= Math.floor(Date.now() / 1000)
    properties.correlationId = `${call.serial}.${position}`
    call.copies++
    call.unanswered++
    this.#wake(call, this.#silence.resendDelayMs(call.silences))
    try {
      const confirmed = properties.replyTo ? undefined : (error: unknown) => this.#confirmed(call, error)
      this.transport.publish(call.content, properties, confirmed)
    } catch (error) {
      this.#reject(call, 'bad-request', `The request's properties do not fit in a message: ${describeError(error)}`)
    }
  }

  #confirmed(call: Call, error: unknown): void {
    // A returned message is confirmed too, after `returned` has counted it.
    if (!this.#calls.has(call.serial) || call.unanswered === 0) return
    if (error) this.#tryLater(call)
    else this.#end(call).resolve(undefined)
  }

  #tryLater(call: Call): void {
    call.unanswered = 0
    this.#wake(call, backoff(++call.setbacks, 200, 5000))
  }

  #wake(call: Call, afterMs: number): void {
    clearTimeout(call.timer)
    const rounded = Math.ceil(afterMs / TIMER_GRAIN_MS) * TIMER_GRAIN_MS
    call.timer = setTimeout(this.#due, Math.max(1, Math.min(rounded, call.deadline - performance.now() + 1)), call)
  }

  readonly #due = (call: Call): void => {
    if (call.reply && call.reply.status !== 503) return this.#end(call).resolve(call.reply)
    if (performance.now() >= call.deadline) {
      const cause = this.transport.obstacle ?? (call.reply && new Error(`the last reply was ${call.reply.body}`))
      return this.#giveUp(call, 'timeout', `to "${this.queue}" timed out`, cause)
    }
    if (call.unanswered === 0) return this.#send(call)
    // A live connection always ends in a confirm, so silence is no reason to repeat a one-way request.
    if (call.properties.replyTo && this.transport.writable && this.#silence.allowsResend(call.position)) {
      call.silences++
      return this.#send(call)
    }
    this.#wake(call, this.#silence.resendDelayMs(call.silences))
  }

  // Calls are told apart by serial, not by id: one id may be in flight for several operations or users.
  #copyOf(correlationId: unknown): { call: Call | undefined; position: number } {
    const text = String(correlationId)
    const dot = text.indexOf('.')
    return { call: this.#calls.get(Number(text.slice(0, dot))), position: Number(text.slice(dot + 1)) }
  }

  #reject(call: Call, code: string, message: string): void {
    this.#end(call).reject(new RejectedError(code, message, call.details()))
  }

  #giveUp(call: Call, code: string, what: string, cause?: unknown): void {
    const why = cause === undefined ? '' : ` (${describeError(cause)})`
    const state = call.copies > 0 ? 'It may still take effect: resend it under the same id.' : 'It was not sent.'
    const message = `Request ${call.properties.messageId} ${what}${why}. ${state}`
    this.#end(call).reject(new OutcomeUnknownError(code, message, call.details(cause)))
  }

  #end(call: Call): Call {
    clearTimeout(call.timer)
    this.#calls.delete(call.serial)
    this.#unsent.delete(call)
    if (call.signal) this.#aborts.delete(call.signal, call)
    return call
  }
}
