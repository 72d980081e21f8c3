import type { ConsumeMessage } from 'amqplib'
import type { Parking } from './park.js'
import type { Subscription } from './subscription.js'
import type { WaitingRoom } from './waiting-room.js'
import type { Terms } from './waiting-table.js'

/** Where a request is kept safe while we handle it. Exactly one of these methods ends that. */
export interface Custody {
  finish(): Promise<void> | void
  postpone(terms: Terms): Promise<void>
  park(parking: Omit<Parking, 'row'>): Promise<void>
  /** It has not run. @param ordered Its place among the others matters. */
  giveBack(ordered: boolean): Promise<void> | void
}

/** An unacknowledged delivery. If its channel has closed it will come again, and need not be put away. */
export class InBroker implements Custody {
  constructor(
    private readonly message: ConsumeMessage,
    private readonly subscription: Subscription,
    private readonly room: WaitingRoom,
  ) {}

  finish(): void {
    this.subscription.ack(this.message)
  }

  async postpone(terms: Terms): Promise<void> {
    if (this.subscription.open)
      await this.room.add({ ...terms, queue: this.subscription.options.queue, message: this.message })
    this.finish()
  }

  async park(parking: Omit<Parking, 'row'>): Promise<void> {
    if (this.subscription.open) await this.room.park({ ...parking, row: undefined })
    this.finish()
  }

  giveBack(ordered: boolean): void {
    this.subscription.abandon(this.message, ordered)
  }
}

/** A leased row of the waiting table. */
export class InTable implements Custody {
  /**
   * @param terms Those on which it waited before.
   * @param onEnd Called when the row is no longer ours.
   */
  constructor(
    private readonly row: Promise<string> | string,
    private readonly room: WaitingRoom,
    private readonly terms: Terms,
    private readonly onEnd?: () => void,
  ) {}

  async finish(): Promise<void> {
    await this.room.remove(await this.row).finally(this.onEnd)
  }

  async postpone(terms: Terms): Promise<void> {
    await this.room.release(await this.row, terms).finally(this.onEnd)
  }

  async park(parking: Omit<Parking, 'row'>): Promise<void> {
    await this.room.park({ ...parking, row: await this.row }).finally(this.onEnd)
  }

  giveBack(): Promise<void> {
    return this.postpone(this.terms)
  }
}
