import type { ChannelModel, Message } from 'amqplib'
import { ConfirmPublisher, type PublishResult } from '../amqp/confirm-publisher.js'
import type { Runtime } from '../chain/runtime.js'
import { isMangled, type Properties } from '../core/message.js'
import type { ReplyMessage } from '../core/reply.js'
import type { ReplyAddress } from '../store/waiting/row.js'

const DIRECT_REPLY_TO = 'amq.rabbitmq.reply-to'
/** A caller that has gone may leave thousands of replies behind, so at most one is logged in this time. */
const LOSS_LOG_MS = 10_000

/** Where the reply to a request with these properties goes, and what it echoes. */
export function addressOf({ replyTo, correlationId, messageId }: Properties): ReplyAddress {
  const echo = correlationId || messageId
  return { replyTo: replyTo!, correlationId: echo && !isMangled(echo) ? echo : undefined }
}

/** Publishes replies. They wait here while the broker is away or blocks publishers. */
export class ReplyPublisher {
  readonly #publisher = new ConfirmPublisher((reply) => this.#reportLoss(reply))
  #lostUnlogged = 0
  #logsLossAt = 0

  constructor(
    private readonly runtime: Runtime,
    private readonly mostBytes: number,
  ) {}

  /** Whether replies are piling up. */
  get congested(): boolean {
    return this.#publisher.pendingBytes > this.mostBytes
  }

  /** Takes up a new connection. */
  attach(connection: ChannelModel): void {
    this.#publisher.attach(connection)
  }

  /** The result is `confirmed` once the broker has the reply, or its queue is gone. */
  send({ replyTo, correlationId }: ReplyAddress, { contentType, headers, body }: ReplyMessage): Promise<PublishResult> {
    // Up to RabbitMQ 4.1, every mandatory direct reply is reported as returned.
    const mandatory = !replyTo.startsWith(DIRECT_REPLY_TO)
    const options = { correlationId, contentType, headers, persistent: true, mandatory }
    return this.#publisher.publish({ exchange: '', routingKey: replyTo, body: Buffer.from(body), options })
  }

  #reportLoss({ fields, properties }: Message): void {
    const { events, logger } = this.runtime
    events.emit('replyLost')
    if (performance.now() < this.#logsLossAt) {
      this.#lostUnlogged++
      return
    }
    const correlationId: unknown = properties.correlationId
    const about = { replyTo: fields.routingKey, correlationId, othersLost: this.#lostUnlogged }
    logger.warn(about, 'A reply was lost: replyTo must be the name of a queue that exists')
    this.#logsLossAt = performance.now() + LOSS_LOG_MS
    this.#lostUnlogged = 0
  }
}
