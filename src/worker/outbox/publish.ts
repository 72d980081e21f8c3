import { SpanKind } from '@opentelemetry/api'
import type { ChannelModel } from 'amqplib'
import { ConfirmPublisher, type PublishResult } from '../../amqp/confirm-publisher.js'
import { restoreProperties } from '../../core/stored-properties.js'
import { endSpan, extractTrace, injectTrace, messagingAttributes, tracer, tracingEnabled } from '../../core/tracing.js'
import type { Outgoing } from '../../store/outbox.js'

/** A confirm may never come, as for a quorum queue without a leader. A batch is given up after this long without one. */
const SILENCE_MS = 2000

/** What the broker made of a message. `returned`: no queue is bound for it. */
export type SendResult = PublishResult | { readonly kind: 'returned' }

/** Who publishes, and under which name a receiving Reprise looks for the time of the first send. */
export interface Identity {
  readonly login: string
  readonly sentAtHeader: string
}

/** Publishes batches of outbox messages on one connection, one batch at a time. */
export class BatchPublisher {
  readonly #returned = new Set<string>()
  readonly #publisher = new ConfirmPublisher(({ properties }) => this.#returned.add(properties.messageId as string))

  /** @param isBlocked Whether the broker blocks all publishers, so that no target is to blame for its silence. */
  constructor(
    connection: ChannelModel,
    private readonly identity: Identity,
    private readonly isBlocked: () => boolean,
  ) {
    this.#publisher.attach(connection)
  }

  /** Returns each message's result. If any is `abandoned`, this publisher is closed. */
  async send(messages: readonly Outgoing[]): Promise<SendResult[]> {
    this.#returned.clear()
    const silence = setTimeout(() => (this.isBlocked() ? silence.refresh() : this.close()), SILENCE_MS)
    const results = await Promise.all(messages.map((message) => this.#publish(message, silence)))
    clearTimeout(silence)
    return results
  }

  close(): void {
    this.#publisher.close()
  }

  async #publish(
    { exchange, routingKey, messageId, body, properties }: Outgoing,
    silence: NodeJS.Timeout,
  ): Promise<SendResult> {
    const stored = restoreProperties(properties)
    const destination = exchange || routingKey
    const span = tracingEnabled()
      ? tracer().startSpan(
          `send ${destination}`,
          {
            kind: SpanKind.PRODUCER,
            attributes: messagingAttributes('send', destination, routingKey, messageId, stored.type),
          },
          extractTrace(stored.headers),
        )
      : undefined
    // The broker may overwrite the timestamp property.
    const headers = {
      [this.identity.sentAtHeader]: stored.timestamp,
      ...(span ? injectTrace(stored.headers, span) : stored.headers),
    }
    const options = { ...stored, headers, userId: this.identity.login, persistent: true, mandatory: true }
    const published = await this.#publisher.publish({ exchange, routingKey, body, options })
    silence.refresh()
    // A returned message is confirmed all the same, after its return.
    const result: SendResult =
      published.kind === 'confirmed' && this.#returned.has(messageId) ? { kind: 'returned' } : published
    if (span) endSpan(span, result.kind === 'confirmed' ? undefined : result.kind)
    return result
  }
}
