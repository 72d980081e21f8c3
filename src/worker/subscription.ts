import type { Channel, ConsumeMessage } from 'amqplib'
import type { Session } from '../amqp/link.js'
import { pauseReading } from '../amqp/socket.js'
import { Acks } from './acks.js'
import { Window } from './window.js'

const REVIEW_MS = 100
/** For a queue that a change of consumer would disturb. */
const FIXED_WINDOW = 256
const MOST_HANDED_OVER = 512

/** Who takes the deliveries. */
export interface Recipient {
  receive(message: ConsumeMessage, from: Subscription): void
  /** Gives back the deliveries that have not started. */
  withdraw(from: Subscription): void
  /** Whether it could do more than it has. */
  readonly hungry: boolean
  /** Whether it is making no progress for a reason that all workers share. */
  readonly waiting: boolean
}

export interface SubscriptionOptions {
  queue: string
  maxHeldBytes: number
  /** The queue deletes itself without a consumer, or has a single active one. */
  fixed: boolean
}

/** The consumption of one queue on one channel, and how much of it is held at once. */
export class Subscription {
  readonly #acks: Acks
  readonly #window: Window
  #prefetch = 0
  #consumerTag: string | undefined
  #changing: Promise<void> | undefined
  #stopped = false
  #returning = false
  #heldBytes = 0
  #resumeReading: (() => void) | undefined

  constructor(
    private readonly session: Session,
    private readonly channel: Channel,
    private readonly recipient: Recipient,
    readonly options: SubscriptionOptions,
  ) {
    this.#acks = new Acks(channel)
    this.#window = new Window(options.maxHeldBytes)
    const review = setInterval(() => this.#review(), REVIEW_MS).unref()
    channel.on('close', () => {
      clearInterval(review)
      this.#readOn()
      recipient.withdraw(this)
    })
  }

  /** Whether its deliveries can still be acknowledged. */
  get open(): boolean {
    return this.#acks.open
  }

  async start(): Promise<void> {
    this.#prefetch = this.options.fixed ? FIXED_WINDOW : this.#window.size
    await this.channel.prefetch(this.#prefetch)
    this.#consumerTag = (await this.channel.consume(this.options.queue, this.#receive)).consumerTag
  }

  ack(message: ConsumeMessage): void {
    this.#acks.ack(message.fields.deliveryTag)
    this.#release(message)
    if (this.#window.finished()) this.#change()
  }

  /**
   * Acknowledges a delivery once it is `stored` elsewhere. It stays in our memory until the returned function is
   * called, and since the prefetch no longer bounds such deliveries, each counts as a share of the bytes.
   */
  handOver(message: ConsumeMessage, stored: Promise<unknown>): () => void {
    const share = this.options.maxHeldBytes / MOST_HANDED_OVER
    this.#heldBytes += share
    stored.then(
      () => this.#acks.ack(message.fields.deliveryTag),
      () => {},
    )
    return () => {
      this.#heldBytes -= share
      this.#release(message)
    }
  }

  /** Lets go of a delivery that was not handled. Unless it goes back now, it does when the channel closes. */
  abandon(message: ConsumeMessage): void {
    if (this.#returning) this.#acks.requeue(message.fields.deliveryTag)
    this.#release(message)
  }

  /** Takes no more deliveries, and gives those that have not started to other workers. */
  async stop(): Promise<void> {
    this.#stopped = true
    this.recipient.withdraw(this)
    this.#readOn()
    await this.#changing
    await this.channel.cancel(this.#consumerTag!).catch(() => {})
  }

  /** Closes the channel, once the broker has every acknowledgement. */
  async close(): Promise<void> {
    this.#acks.flush()
    await this.channel.close().catch(() => {})
  }

  readonly #receive = (message: ConsumeMessage | null): void => {
    if (!message) return this.session.restart(new Error('The broker cancelled the consumer. Was the queue deleted?'))
    const bytes = message.content.length
    this.#acks.add(message.fields.deliveryTag)
    if (this.#stopped) return
    this.#window.delivered(this.#acks.outstanding, bytes)
    this.#heldBytes += bytes
    if (this.#heldBytes > this.options.maxHeldBytes) this.#resumeReading ??= pauseReading(this.session.connection)
    this.recipient.receive(message, this)
  }

  #release(message: ConsumeMessage): void {
    this.#heldBytes -= message.content.length
    if (this.#resumeReading && this.#heldBytes <= this.options.maxHeldBytes * 0.75) this.#readOn()
  }

  #readOn(): void {
    this.#resumeReading?.()
    this.#resumeReading = undefined
  }

  #review(): void {
    if (this.recipient.waiting || this.#changing) return
    this.#window.review(this.#acks.outstanding, this.recipient.hungry)
    this.#change()
  }

  /** A quorum queue knows a prefetch per consumer only, so a new size takes a new consumer. */
  #change(): void {
    const { size } = this.#window
    if (size === this.#prefetch || this.#changing || this.#stopped || this.options.fixed || !this.#consumerTag) return
    const replace = async (): Promise<void> => {
      await this.channel.cancel(this.#consumerTag!)
      // Fast requests have given way to slow ones, and other workers may be idle.
      this.#returning = size < this.#prefetch && this.#acks.outstanding > size * 4
      if (this.#returning) this.recipient.withdraw(this)
      this.#returning = false
      await this.start()
    }
    this.#changing = replace()
      .catch(this.session.restart)
      .finally(() => (this.#changing = undefined))
  }
}
