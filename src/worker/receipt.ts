import type { ConsumeMessage } from 'amqplib'
import type { ParkCause } from '../core/events.js'
import type { Request } from '../core/request.js'
import type { Claimed } from '../store/waiting/claim.js'
import type { ReplyAddress } from '../store/waiting/row.js'
import type { DeferOptions } from '../store/waiting/write.js'
import type { DeferredRequests } from './deferred-requests.js'
import { addressOf } from './reply-publisher.js'
import { parkingOf, rowFieldsOf } from './row-fields.js'
import type { Subscription } from './subscription.js'

/** What keeps a request safe while we handle it: the broker, or a leased row. Exactly one of the methods ends that. */
export interface Receipt {
  /** How often the request has failed before, and since how long ago. */
  readonly attempts: number
  readonly failingForMs: number
  /** Where its reply goes, unless it is one-way. */
  readonly addresses: readonly ReplyAddress[]
  finish(): Promise<void> | void
  defer(request: Request, options: DeferOptions): Promise<void>
  park(request: Request, cause: ParkCause, detail: string): Promise<void>
  /** It has not run, and should go to another worker. */
  requeue(request: Request): Promise<void> | void
}

/** An unacknowledged delivery. If its channel has closed it will come again, and need not be stored. */
export class BrokerReceipt implements Receipt {
  readonly attempts = 0
  readonly failingForMs = 0

  constructor(
    private readonly message: ConsumeMessage,
    private readonly subscription: Subscription,
    private readonly deferred: DeferredRequests,
  ) {}

  get addresses(): ReplyAddress[] {
    return [addressOf(this.message.properties)]
  }

  finish(): void {
    this.subscription.ack(this.message)
  }

  async defer(request: Request, options: DeferOptions): Promise<void> {
    const { message, subscription } = this
    const { queue } = subscription.options
    const address = request.oneWay ? undefined : this.addresses[0]
    if (subscription.open)
      await this.deferred.add({ queue, message, address, ...rowFieldsOf(request, queue, options), ...options })
    this.finish()
  }

  async park(request: Request, cause: ParkCause, detail: string): Promise<void> {
    const { message, subscription } = this
    const parking = parkingOf(request, subscription.options.queue, message, cause, detail)
    if (subscription.open) await this.deferred.park(parking)
    this.finish()
  }

  requeue({ operation }: Request): void {
    this.subscription.requeue(this.message, operation?.definition.orderingKey !== undefined)
  }
}

/** A leased row of the deferred table. */
export class StoredReceipt implements Receipt {
  readonly #claimedAt = performance.now()

  constructor(
    private readonly row: Claimed,
    private readonly deferred: DeferredRequests,
  ) {}

  get attempts(): number {
    return this.row.attempts
  }

  get failingForMs(): number {
    return this.attempts === 0 ? 0 : this.row.failingForMs + performance.now() - this.#claimedAt
  }

  get addresses(): ReplyAddress[] {
    return [addressOf(this.row.message.properties), ...this.row.addresses]
  }

  finish(): Promise<void> {
    return this.deferred.remove(this.row)
  }

  /** A request that has failed has not crashed us, and is watched no longer. */
  defer(request: Request, options: DeferOptions): Promise<void> {
    const { row } = this
    if (!options.retry) return this.deferred.release(row, options)
    return this.deferred.release(row, {
      ...rowFieldsOf(request, row.queue, options),
      ...options,
      watched: false,
      crashes: 0,
    })
  }

  park(request: Request, cause: ParkCause, detail: string): Promise<void> {
    const { row } = this
    return this.deferred.park({ ...parkingOf(request, row.queue, row.message, cause, detail), position: row.id }, row)
  }

  requeue(): Promise<void> {
    return this.deferred.release(this.row, { paused: this.row.paused })
  }
}
