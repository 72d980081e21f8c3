import { type Channel, type ConfirmChannel, IllegalOperationError, type Message, type Options } from 'amqplib'
import type { Broker } from '../amqp/broker.js'
import { ReconnectingConnection, type Session } from '../amqp/reconnecting-connection.js'

/** RabbitMQ's direct reply-to: no queue to declare or clean up. What it loses with a connection is resent. */
export const REPLY_TO = 'amq.rabbitmq.reply-to'

/** What happens on the transport. */
export interface TransportListener {
  reply(message: Message): void
  /** No queue took this message. */
  returned(message: Message): void
  /** The broker closed a channel over something that was published on it. */
  refused(error: Error & { code?: number }): void
  /** The connection is gone, and with it the replies to everything that was sent on it. */
  lost(): void
  writable(): void
}

/** The client's connection. Calls go unconfirmed, for the reply says more; one-way requests have a confirm channel. */
export class ClientTransport {
  /** Why nothing can be published now, if that is for the broker's sake. */
  obstacle: unknown
  readonly #connection: ReconnectingConnection
  readonly #full = new Set<Channel>()
  #channels: { calls: Channel; oneWay: ConfirmChannel } | undefined

  constructor(
    broker: Broker,
    private readonly queue: string,
    private readonly listener: TransportListener,
  ) {
    this.#connection = new ReconnectingConnection(broker, {
      name: 'reprise client',
      setup: (session) => this.#setup(session),
      onDown: (reason) => {
        this.obstacle = reason
        if (!this.#channels) return
        this.#channels = undefined
        listener.lost()
      },
    })
  }

  /** While it is not, requests wait in the client, where one that times out can still be withdrawn. */
  get writable(): boolean {
    return this.#channels !== undefined && this.obstacle === undefined && this.#full.size === 0
  }

  open(): Promise<void> {
    return this.#connection.open()
  }

  /** Publishes, with a confirm if `confirmed` is given. @throws TypeError for properties that AMQP cannot carry. */
  publish(content: Buffer, options: Options.Publish, confirmed?: (error: unknown) => void): void {
    const { calls, oneWay } = this.#channels!
    try {
      const hasRoom = confirmed
        ? oneWay.sendToQueue(this.queue, content, options, confirmed)
        : calls.sendToQueue(this.queue, content, options)
      if (!hasRoom) this.#full.add(confirmed ? oneWay : calls)
    } catch (error) {
      // The channel has just closed: `lost` follows.
      if (!(error instanceof IllegalOperationError)) throw error
    }
  }

  close(): Promise<void> {
    this.#channels = undefined
    return this.#connection.close()
  }

  async #setup({ connection, watch, restart }: Session): Promise<void> {
    const { listener } = this
    const [calls, oneWay] = await Promise.all([connection.createChannel(), connection.createConfirmChannel()])
    for (const channel of [calls, oneWay]) {
      channel.on('error', (error: Error) => listener.refused(error))
      channel.on('return', (message) => listener.returned(message))
      channel.on('drain', () => {
        this.#full.delete(channel)
        listener.writable()
      })
      watch(channel)
    }
    connection.on('blocked', (reason) => (this.obstacle = new Error(`RabbitMQ is blocking publishers: ${reason}`)))
    connection.on('unblocked', () => {
      this.obstacle = undefined
      listener.writable()
    })
    const cancelled = (): void => restart(new Error('The broker cancelled the consumer of replies'))
    await calls.consume(REPLY_TO, (message) => (message ? listener.reply(message) : cancelled()), { noAck: true })
    this.#channels = { calls, oneWay }
    this.#full.clear()
    this.obstacle = undefined
    listener.writable()
  }
}
