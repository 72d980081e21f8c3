import type { Channel, ConsumeMessage } from 'amqplib'
import type { Session } from '../amqp/link.js'
import { within } from '../within.js'
import { cutDeepHeaders } from '../protocol/headers.js'
import { Acks } from './acks.js'
import { bytesOf, type HeldBytes, unpinned } from './held-bytes.js'
import { Window } from './window.js'

const REVIEW_MS = 100
/** For a queue that a change of consumer would disturb. */
const FIXED_WINDOW = 256
const MOST_HANDED_OVER = 512
/** How long a change of consumer waits for the window to fill. If it does not, the queue has run dry. */
const FILL_MS = 100

/** Who takes the deliveries. */
export interface Recipient {
  receive(message: ConsumeMessage, from: Subscription): void
  /** Abandons deliveries that have not started: all, or those of operations without an ordering key. */
  withdraw(from: Subscription, which: 'all' | 'unordered'): void
  /** Whether it could do more than it has. */
  readonly hungry: boolean
  /** Whether it is making no progress for a reason that all workers share. */
  readonly waiting: boolean
}

export interface SubscriptionOptions {
  queue: string
  held: HeldBytes
  /** The queue deletes itself without a consumer, or has a single active one. */
  fixed: boolean
}

/** The consumption of one queue on one channel, and how much of it is held at once. */
export class Subscription {
  readonly #acks: Acks
  readonly #window: Window
  #prefetch = 0
  #consumerTag: string | undefined
  #lastTag = 0
  /** The last delivery to an earlier consumer. */
  #earlierTag = 0
  #onDelivery: (() => void) | undefined
  #changing: Promise<void> | undefined
  #stopped = false
  readonly #abandoned: number[] = []

  constructor(
    private readonly session: Session,
    private readonly channel: Channel,
    private readonly recipient: Recipient,
    readonly options: SubscriptionOptions,
  ) {
    this.#acks = new Acks(channel)
    this.#window = new Window(options.held.limit)
    options.held.watch(session.connection)
    const review = setInterval(() => this.#review(), REVIEW_MS).unref()
    channel.on('close', () => {
      clearInterval(review)
      options.held.watch(undefined)
      recipient.withdraw(this, 'all')
    })
  }

  /** Whether its deliveries can still be acknowledged. */
  get open(): boolean {
    return this.#acks.open
  }

  async start(): Promise<void> {
    this.#prefetch = this.options.fixed ? FIXED_WINDOW : this.#window.size
    await this.channel.prefetch(this.#prefetch)
    this.#earlierTag = this.#lastTag
    this.#consumerTag = (await this.channel.consume(this.options.queue, this.#receive)).consumerTag
  }

  ack(message: ConsumeMessage): void {
    this.#acks.ack(message.fields.deliveryTag, Math.ceil(this.#prefetch / 8))
    this.options.held.remove(bytesOf(message))
    if (this.#window.finished()) this.#change()
  }

  /**
   * Acknowledges a delivery once it is `stored` elsewhere. It stays in our memory until `letGo` is called, and since
   * the prefetch no longer bounds such deliveries, each counts as a share of the bytes.
   * @returns `acknowledged` resolves when the acknowledgement has left, so that a crash cannot take it along.
   */
  handOver(message: ConsumeMessage, stored: Promise<unknown>): { acknowledged: Promise<void>; letGo: () => void } {
    const { held } = this.options
    const share = Math.ceil(held.limit / MOST_HANDED_OVER)
    held.add(share)
    return {
      acknowledged: stored.then(() => this.#acks.ackNow(message.fields.deliveryTag)),
      letGo: () => held.remove(share + bytesOf(message)),
    }
  }

  /**
   * Lets go of a delivery that was not handled. It goes back once it could not come straight here again.
   * @param ordered It goes back when the channel closes: a quorum queue shuffles those that are given back one by one.
   */
  abandon(message: ConsumeMessage, ordered: boolean): void {
    this.options.held.remove(bytesOf(message))
    if (ordered) return
    if (this.#consumerTag) this.#abandoned.push(message.fields.deliveryTag)
    else this.#acks.requeue(message.fields.deliveryTag)
  }

  /** Takes no more deliveries, and gives those that have not started to other workers. */
  async stop(): Promise<void> {
    this.#stopped = true
    this.recipient.withdraw(this, 'all')
    this.options.held.watch(undefined)
    await this.#changing
    await this.#cancel().catch(() => {})
  }

  /** Closes the channel, once the broker has every acknowledgement. */
  async close(): Promise<void> {
    this.#acks.flush()
    await this.channel.close().catch(() => {})
  }

  readonly #receive = (message: ConsumeMessage | null): void => {
    if (!message) return this.session.restart(new Error('The broker cancelled the consumer. Was the queue deleted?'))
    this.#acks.add((this.#lastTag = message.fields.deliveryTag))
    this.#onDelivery?.()
    if (this.#stopped) return
    message.content = unpinned(message.content)
    cutDeepHeaders(message.properties.headers)
    const bytes = bytesOf(message)
    this.#window.delivered(this.#acks.outstanding, bytes)
    this.options.held.add(bytes)
    this.recipient.receive(message, this)
  }

  async #cancel(): Promise<void> {
    if (this.#consumerTag) await this.channel.cancel(this.#consumerTag)
    this.#consumerTag = undefined
    for (const tag of this.#abandoned.splice(0)) this.#acks.requeue(tag)
  }

  /** Lets the window fill. Nothing is then on its way, which a quorum queue would take back and deliver again. */
  async #fill(): Promise<void> {
    let room = this.#prefetch - this.#acks.hold(this.#earlierTag)
    if (room > 0) await within(FILL_MS, new Promise<void>((full) => (this.#onDelivery = () => --room > 0 || full())))
    this.#onDelivery = undefined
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
      await this.#fill()
      const cancelled = this.#cancel()
      this.#acks.resume()
      await cancelled
      // Fast requests have given way to slow ones, and other workers may be idle.
      if (size < this.#prefetch && this.#acks.outstanding > size * 4) this.recipient.withdraw(this, 'unordered')
      if (!this.#stopped) await this.start()
    }
    this.#changing = replace()
      .catch(this.session.restart)
      .finally(() => (this.#changing = undefined))
  }
}
