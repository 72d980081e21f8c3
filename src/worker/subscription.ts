import type { Channel, ConsumeMessage } from 'amqplib'
import type { Session } from '../amqp/reconnecting-connection.js'
import { unlessLate } from '../core/timeout.js'
import { cutDeepHeaders } from '../core/headers.js'
import { Acks } from '../amqp/acks.js'
import { bytesOf, type HeldBytes, unpinned } from './held-bytes.js'
import { isFull, Prefetch } from './prefetch.js'

const REVIEW_MS = 100
/** For a queue that a change of consumer would disturb. */
const FIXED_PREFETCH = 256
const MOST_HANDED_OVER = 512
/** How long a change of consumer waits for the prefetch window to fill. If it does not, the queue has run dry. */
const FILL_MS = 100

/** Who takes the deliveries. */
export interface Recipient {
  receive(message: ConsumeMessage, from: Subscription): void
  /** Gives back deliveries that have not started: all, or those of operations without an ordering key. */
  withdraw(from: Subscription, which: 'all' | 'unordered'): void
  /** The prefetch window is full. Deliveries that wait for a slow operation should give way to those behind them. */
  makeRoom(from: Subscription): void
  /** Whether it could do more than it has. */
  readonly hasIdleCapacity: boolean
  /** Whether it is making no progress for a reason that all workers share. */
  readonly waitsForDatabase: boolean
}

export interface SubscriptionOptions {
  queue: string
  heldBytes: HeldBytes
  /** The queue deletes itself without a consumer, or has a single active one. */
  fixed: boolean
}

/** The consumption of one queue on one channel, and how much of it is held at once. */
export class Subscription {
  readonly #acks: Acks
  readonly #prefetch: Prefetch
  #prefetchCount = 0
  #consumerTag: string | undefined
  #lastTag = 0
  /** The last delivery to an earlier consumer. */
  #earlierTag = 0
  #onDelivery: (() => void) | undefined
  #replacing: Promise<void> | undefined
  #stopped = false
  readonly #toRequeue: number[] = []

  constructor(
    private readonly session: Session,
    private readonly channel: Channel,
    private readonly recipient: Recipient,
    readonly options: SubscriptionOptions,
  ) {
    this.#acks = new Acks(channel)
    this.#prefetch = new Prefetch(options.heldBytes.limit)
    options.heldBytes.watch(session.connection)
    const review = setInterval(() => this.#review(), REVIEW_MS).unref()
    channel.on('close', () => {
      clearInterval(review)
      options.heldBytes.watch(undefined)
      recipient.withdraw(this, 'all')
    })
  }

  /** Whether its deliveries can still be acknowledged. */
  get open(): boolean {
    return this.#acks.open
  }

  async start(): Promise<void> {
    this.#prefetchCount = this.options.fixed ? FIXED_PREFETCH : this.#prefetch.size
    await this.channel.prefetch(this.#prefetchCount)
    this.#earlierTag = this.#lastTag
    this.#consumerTag = (await this.channel.consume(this.options.queue, this.#receive)).consumerTag
  }

  ack(message: ConsumeMessage): void {
    this.#acks.ack(message.fields.deliveryTag, Math.ceil(this.#prefetchCount / 8))
    this.options.heldBytes.remove(bytesOf(message))
    if (this.#prefetch.finished()) this.#replaceConsumer()
  }

  /**
   * Acknowledges a delivery once it is `stored` elsewhere. It stays in our memory until `letGo` is called, and since
   * the prefetch no longer bounds such deliveries, each counts as a share of the bytes.
   * @returns `acknowledged` resolves when the acknowledgement has left, so that a crash cannot take it along.
   */
  handOver(message: ConsumeMessage, stored: Promise<unknown>): { acknowledged: Promise<void>; letGo: () => void } {
    const { heldBytes } = this.options
    const share = Math.ceil(heldBytes.limit / MOST_HANDED_OVER)
    heldBytes.add(share)
    return {
      acknowledged: stored.then(() => this.#acks.ackNow(message.fields.deliveryTag)),
      letGo: () => heldBytes.remove(share + bytesOf(message)),
    }
  }

  /**
   * Gives back a delivery that was not handled: once this consumer is cancelled, or the broker would deliver it here again.
   * @param ordered It goes back when the channel closes: a quorum queue shuffles those that are given back one by one.
   */
  requeue(message: ConsumeMessage, ordered: boolean): void {
    this.options.heldBytes.remove(bytesOf(message))
    if (ordered) return
    if (this.#consumerTag) this.#toRequeue.push(message.fields.deliveryTag)
    else this.#acks.requeue(message.fields.deliveryTag)
  }

  /** Takes no more deliveries, and gives those that have not started to other workers. */
  async stop(): Promise<void> {
    this.#stopped = true
    this.recipient.withdraw(this, 'all')
    this.options.heldBytes.watch(undefined)
    await this.#replacing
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
    // Before anything walks them. `readRequest` still finds them too deep, and refuses the request.
    cutDeepHeaders(message.properties.headers)
    const bytes = bytesOf(message)
    this.#prefetch.delivered(this.#acks.outstanding, bytes)
    this.options.heldBytes.add(bytes)
    this.recipient.receive(message, this)
  }

  async #cancel(): Promise<void> {
    if (this.#consumerTag) await this.channel.cancel(this.#consumerTag)
    this.#consumerTag = undefined
    for (const tag of this.#toRequeue.splice(0)) this.#acks.requeue(tag)
  }

  /** Lets the prefetch window fill. Nothing is then on its way, which a quorum queue would take back and deliver again. */
  async #fill(): Promise<void> {
    let room = this.#prefetchCount - this.#acks.pause(this.#earlierTag)
    if (room > 0)
      await unlessLate(FILL_MS, new Promise<void>((full) => (this.#onDelivery = () => --room > 0 || full())))
    this.#onDelivery = undefined
  }

  #review(): void {
    if (this.recipient.waitsForDatabase || this.#replacing) return
    const { outstanding } = this.#acks
    if (isFull(outstanding, this.#prefetchCount) || this.options.heldBytes.paused) this.recipient.makeRoom(this)
    this.#prefetch.review(outstanding, this.recipient.hasIdleCapacity)
    this.#replaceConsumer()
  }

  /** A quorum queue knows a prefetch per consumer only, so a new size takes a new consumer. */
  #replaceConsumer(): void {
    const { size } = this.#prefetch
    if (size === this.#prefetchCount || this.#replacing || this.#stopped || this.options.fixed || !this.#consumerTag)
      return
    const replace = async (): Promise<void> => {
      await this.#fill()
      const cancelled = this.#cancel()
      this.#acks.resume()
      await cancelled
      // Fast requests have given way to slow ones, and other workers may be idle.
      if (size < this.#prefetchCount && this.#acks.outstanding > size * 4) this.recipient.withdraw(this, 'unordered')
      if (!this.#stopped) await this.start()
    }
    this.#replacing = replace()
      .catch(this.session.restart)
      .finally(() => (this.#replacing = undefined))
  }
}
