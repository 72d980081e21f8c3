import type { ConsumeMessage } from 'amqplib'
import { badRequest, parked } from '../core/failure.js'
import { errorFields } from '../core/logger.js'
import { isMangled, type Message } from '../core/message.js'
import type { Source } from '../engine/source.js'
import type { Claimed } from '../store/waiting/claim.js'
import { UNREAD } from '../store/waiting/row.js'
import type { DeferredRequests } from './deferred-requests.js'
import { handleDelivery, type Services } from './delivery.js'
import type { QueueOptions } from './options.js'
import { OverflowRoom } from './overflow-room.js'
import { BrokerReceipt, StoredReceipt } from './receipt.js'
import { Redeliveries } from './redeliveries.js'
import type { Recipient, Subscription } from './subscription.js'

/** A request is parked once it has been in progress at this many crashes, besides the one that made it a row. */
const MOST_CRASHES = 4

/** Makes deliveries of what the broker sends and of claimed rows, and knows when all have ended. */
export class Dispatcher implements Recipient {
  readonly #queues: ReadonlyMap<string, QueueOptions & { overflowRoom: OverflowRoom }>
  readonly #redeliveries: Redeliveries
  #unfinished = 0
  #onIdle: (() => void) | undefined

  constructor(
    private readonly services: Services,
    private readonly deferred: DeferredRequests,
    queues: readonly QueueOptions[],
  ) {
    const roomOf = (name: string): OverflowRoom => new OverflowRoom(services.processor.runtime, name, deferred)
    this.#queues = new Map(queues.map((queue) => [queue.name, { ...queue, overflowRoom: roomOf(queue.name) }]))
    this.#redeliveries = new Redeliveries(services.processor, deferred, (message, queue) =>
      this.#sourceOf(message, queue),
    )
  }

  get hasIdleCapacity(): boolean {
    return this.services.processor.engine.hasIdleCapacity && !this.services.replies.congested
  }

  get waitsForDatabase(): boolean {
    return this.services.processor.runtime.database.awaySince !== undefined
  }

  /** Whether a crash now would use up another of the deliveries that the broker allows some message. */
  get holdsRedeliveries(): boolean {
    return this.#redeliveries.unacknowledged.all !== undefined
  }

  /** Takes a message from the broker. */
  receive(message: ConsumeMessage, from: Subscription): void {
    if (message.fields.redelivered) return this.#track(this.#redeliveries.store(message, from))
    const { unacknowledged, unread } = this.#redeliveries
    const known = { consumer: from, after: unacknowledged.all, afterIfOrdered: unread.all }
    const source = this.#sourceOf(message, from.options.queue, known)
    const receipt = new BrokerReceipt(message, from, this.deferred)
    this.#track(handleDelivery({ message, source, receipt }, this.services))
  }

  /** Takes a row of the deferred table. */
  receiveClaimed(row: Claimed): void {
    const { queue, message, operation, orderingKey, watched, crashes } = row
    if (operation === UNREAD && crashes < MOST_CRASHES) return this.#track(this.#redeliveries.fillInRow(row))
    const source = this.#sourceOf(message, queue, {
      orderingKey,
      fault: crashes >= MOST_CRASHES ? parked() : undefined,
      beforeStart: watched ? () => this.deferred.markStarted(row) : undefined,
    })
    this.#track(handleDelivery({ message, source, receipt: new StoredReceipt(row, this.deferred) }, this.services))
  }

  withdraw(from: Subscription, which: 'all' | 'unordered'): void {
    this.services.processor.engine.withdraw(
      ({ consumer }, { operation }) => consumer === from && (which === 'all' || !operation?.definition.orderingKey),
    )
  }

  makeRoom(from: Subscription): void {
    if (this.#queues.get(from.options.queue)!.overflowRoom.isFree) this.services.processor.engine.overflow(from)
  }

  /** Resolves when every request has been answered and acknowledged, or stored. */
  async idle(): Promise<void> {
    if (this.#unfinished > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve))
  }

  #sourceOf({ properties: { replyTo, expiration } }: Message, queue: string, known: Source = {}): Source {
    // A reply to one of our own queues would come back as a request.
    const isUnanswerable = !!replyTo && (this.#queues.has(replyTo) || isMangled(replyTo))
    return {
      queue,
      operations: this.#queues.get(queue)?.operations,
      consumer: known.consumer,
      oneWay: !replyTo || isUnanswerable,
      expires: expiration !== undefined,
      fault: known.fault ?? (isUnanswerable ? badRequest(UNANSWERABLE) : undefined),
      orderingKey: known.orderingKey,
      after: known.after,
      afterIfOrdered: known.afterIfOrdered,
      beforeStart: known.beforeStart,
    }
  }

  #track(work: Promise<unknown>): void {
    this.#unfinished++
    work.then(this.#ended, this.#failed)
  }

  readonly #failed = (error: unknown): void => {
    // A stop without the database aborts what waits for it. The request is still in the broker or in its row.
    const isAbort = error instanceof Error && error.name === 'AbortError'
    if (!isAbort) this.services.processor.runtime.logger.error(errorFields(error), 'A delivery was left unfinished')
    this.#ended()
  }

  readonly #ended = (): void => {
    if (--this.#unfinished === 0) this.#onIdle?.()
  }
}

const UNANSWERABLE = 'The replyTo property names a request queue of this worker, or is not UTF-8 text.'
