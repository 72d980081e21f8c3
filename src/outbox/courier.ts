import { SpanKind } from '@opentelemetry/api'
import type { ChannelModel, ConfirmChannel, Message } from 'amqplib'
import { explainWrongLogin } from '../amqp/login.js'
import { typedHeaders } from '../protocol/headers.js'
import { restoreProperties } from '../protocol/stored-properties.js'
import { endSpan, extractTrace, injectTrace, messagingAttributes, tracer, tracingEnabled } from '../tracing.js'
import type { Outgoing } from './outbox-table.js'

/** What the broker made of a message. `closed`: it closed the channel, over this message or one beside it. */
export type Fate = { kind: 'sent' | 'unroutable' | 'refused' | 'unknown' } | { kind: 'closed'; reason: string }

/** Publishes outbox messages, on a channel of their own: a missing exchange closes it, and must not stop replies. */
export class Courier {
  #channel: ConfirmChannel | undefined
  #closedBy: string | undefined
  readonly #returned = new Set<string>()

  constructor(
    private readonly connection: ChannelModel,
    private readonly login: string,
    /** The name of the header for the time of the first send. */
    private readonly sentAt: string,
  ) {}

  /** Returns each message's fate. One call at a time. @throws if the connection is gone. */
  async deliver(messages: readonly Outgoing[]): Promise<Fate[]> {
    const channel = (this.#channel ??= await this.#open())
    this.#returned.clear()
    return Promise.all(messages.map((message) => this.#publish(channel, message)))
  }

  async #open(): Promise<ConfirmChannel> {
    const channel = await this.connection.createConfirmChannel()
    this.#closedBy = undefined
    channel.on('return', ({ properties }: Message) => this.#returned.add(properties.messageId as string))
    channel.on('error', (error: Error) => (this.#closedBy = explainWrongLogin(error.message) ?? error.message))
    channel.prependListener('close', () => (this.#channel = undefined))
    return channel
  }

  async #publish(channel: ConfirmChannel, message: Outgoing): Promise<Fate> {
    const { exchange, routingKey, messageId, body } = message
    const options = { ...restoreProperties(message.properties), userId: this.login, persistent: true, mandatory: true }
    const destination = exchange || routingKey
    const span = tracingEnabled()
      ? tracer().startSpan(
          `send ${destination}`,
          {
            kind: SpanKind.PRODUCER,
            attributes: messagingAttributes('send', destination, routingKey, messageId, options.type),
          },
          extractTrace(options.headers),
        )
      : undefined
    if (span) options.headers = injectTrace(options.headers, span)
    // A receiving Reprise with a horizon needs the time, and the broker may overwrite the timestamp property.
    options.headers = typedHeaders({ [this.sentAt]: options.timestamp, ...options.headers })
    const error = await new Promise((resolve) => channel.publish(exchange, routingKey, body, options, resolve))
    const fate = this.#fateOf(channel, messageId, error)
    if (span) endSpan(span, fate.kind === 'sent' ? undefined : fate.kind)
    return fate
  }

  #fateOf(channel: ConfirmChannel, messageId: string, error: unknown): Fate {
    // A returned message is confirmed all the same, after its return.
    if (!error) return { kind: this.#returned.has(messageId) ? 'unroutable' : 'sent' }
    if (channel === this.#channel) return { kind: 'refused' }
    return this.#closedBy ? { kind: 'closed', reason: this.#closedBy } : { kind: 'unknown' }
  }
}
