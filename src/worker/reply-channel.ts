import type { ChannelModel, ConfirmChannel, Message } from 'amqplib'
import type { Reply } from '../desk/reply.js'
import { typedHeaders } from '../protocol/headers.js'
import { isMangled, type Properties } from '../protocol/message.js'

const DIRECT_REPLY_TO = 'amq.rabbitmq.reply-to'

/**
 * What became of a reply. `sent`: the broker has it, or its queue is gone. `closed`: the broker closed the channel
 * over it, or over one beside it. `lost`: the connection ended first.
 */
export type Fate = { kind: 'sent' | 'lost' } | { kind: 'refused' | 'closed'; reason: string }

const SENT: Fate = { kind: 'sent' }

/** A channel that publishes replies, and tells the fate of each. */
export class ReplyChannel {
  #open = true
  #closedBy: string | undefined
  #lastHeaders: Reply['headers'] = {}
  #lastTyped: Reply['headers'] = {}

  private constructor(
    readonly channel: ConfirmChannel,
    connection: ChannelModel,
  ) {
    // Only the broker's own complaints have a numeric code. Some of them close the whole connection.
    const complained = (error: Error & { code?: unknown }): void => {
      if (typeof error.code === 'number') this.#closedBy ??= error.message
    }
    connection.on('error', complained)
    channel.on('error', complained)
    // Ahead of amqplib's own listener, which fails the unconfirmed replies.
    channel.prependListener('close', () => {
      this.#open = false
      connection.off('error', complained)
    })
  }

  static async on(connection: ChannelModel, onReturn: (reply: Message) => void): Promise<ReplyChannel> {
    const channel = await connection.createConfirmChannel()
    channel.on('return', onReturn)
    return new ReplyChannel(channel, connection)
  }

  get open(): boolean {
    return this.#open
  }

  publish(request: Properties, reply: Reply, done: (fate: Fate) => void): void {
    const to = request.replyTo!
    const echo = request.correlationId || request.messageId
    const options = {
      correlationId: echo && !isMangled(echo) ? echo : undefined,
      contentType: reply.contentType,
      headers: this.#shared(reply.headers),
      persistent: true,
      // Up to RabbitMQ 4.1, every mandatory direct reply is reported as returned.
      mandatory: !to.startsWith(DIRECT_REPLY_TO),
    }
    try {
      this.channel.publish('', to, Buffer.from(reply.body), options, (error) => done(error ? this.#failure() : SENT))
    } catch (error) {
      if (error instanceof Error && error.name === 'IllegalOperationError') done({ kind: 'lost' })
      else done({ kind: 'refused', reason: `The reply cannot be sent: ${String(error)}` })
    }
  }

  /**
   * amqplib makes a prototype of each object of headers, which is slow in V8 for an object that it has not seen.
   * The replies of a group mostly have equal headers, so they can share one.
   */
  #shared(headers: Reply['headers']): Reply['headers'] {
    const last = this.#lastHeaders
    const names = Object.keys(headers)
    const equal = names.length === Object.keys(last).length && names.every((name) => headers[name] === last[name])
    if (!equal) this.#lastTyped = typedHeaders((this.#lastHeaders = headers))
    return this.#lastTyped
  }

  #failure(): Fate {
    if (this.#open) return { kind: 'refused', reason: 'The broker refused the reply. Is its queue full?' }
    return this.#closedBy ? { kind: 'closed', reason: this.#closedBy } : { kind: 'lost' }
  }
}
