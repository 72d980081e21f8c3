import type { ConfirmChannel } from 'amqplib'
import type { Session } from '../amqp/link.js'
import type { Reply } from '../desk/reply.js'
import type { Events } from '../engine/events.js'
import { isMangled, type Properties } from '../protocol/message.js'

const DIRECT_REPLY_TO = 'amq.rabbitmq.reply-to'
/** A reply that was under way this often when the broker closed the channel may be why it did. */
const MOST_CLOSURES = 3

/** A reply on its way, and who waits to hear of it. */
export interface Envelope {
  readonly request: Properties
  readonly reply: Reply
  closures: number
  /** Called once. Without `refusal`, the broker has the reply, or its queue is gone. */
  sent(refusal?: string): void
}

/** Publishes replies with confirms. What a lost connection leaves unconfirmed goes out again on the next. */
export class Replier {
  #channel: ConfirmChannel | undefined
  #unsent: Envelope[] = []
  #closedBy: string | undefined

  constructor(private readonly events: Events) {}

  /** Takes up a new connection. */
  async attach({ connection, watch }: Session): Promise<void> {
    const channel = watch(await connection.createConfirmChannel())
    channel.on('return', () => this.events.emit('replyLost'))
    channel.prependListener('error', (error: Error) => (this.#closedBy = error.message))
    channel.prependListener('close', () => this.#channel === channel && (this.#channel = undefined))
    this.#channel = channel
    this.#closedBy = undefined
    for (const envelope of this.#unsent.splice(0)) this.send(envelope)
  }

  send(envelope: Envelope): void {
    const channel = this.#channel
    if (!channel) return void this.#unsent.push(envelope)
    const { request, reply } = envelope
    const to = request.replyTo!
    const echo = request.correlationId || request.messageId
    const options = {
      correlationId: echo && !isMangled(echo) ? echo : undefined,
      contentType: reply.contentType,
      headers: reply.headers,
      persistent: true,
      // Up to RabbitMQ 4.1, every mandatory direct reply is reported as returned.
      mandatory: !to.startsWith(DIRECT_REPLY_TO),
    }
    try {
      channel.publish('', to, Buffer.from(reply.body), options, (error: unknown) => {
        if (!error) envelope.sent()
        else if (channel === this.#channel) envelope.sent('The broker refused the reply. Is its queue full?')
        else this.#keep(envelope)
      })
    } catch (error) {
      if (error instanceof Error && error.name === 'IllegalOperationError') this.#keep(envelope)
      else envelope.sent(`The reply cannot be sent: ${String(error)}`)
    }
  }

  #keep(envelope: Envelope): void {
    if (this.#closedBy && ++envelope.closures >= MOST_CLOSURES) envelope.sent(this.#closedBy)
    else this.#unsent.push(envelope)
  }
}
