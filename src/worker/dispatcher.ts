import type { ConsumeMessage } from 'amqplib'
import { badRequest, parked } from '../chain/failure.js'
import type { Desk } from '../desk/desk.js'
import { isOrdered } from '../engine/intake.js'
import type { Runtime } from '../engine/runtime.js'
import { isMangled, type Message } from '../protocol/message.js'
import type { Journal } from '../replay/journal.js'
import { type Custody, InBroker, InTable } from './custody.js'
import { Errand, type Office } from './errand.js'
import type { QueueOptions } from './options.js'
import type { Replier } from './replier.js'
import type { Recipient, Subscription } from './subscription.js'
import type { WaitingRoom } from './waiting-room.js'
import type { Claimed } from './waiting-table.js'

/** A suspect's last run, in which nothing else runs. If that ends in a crash too, it is parked. */
const LAST_CHANCE = 3

/** Makes errands of deliveries and of waiting requests, and knows when all have ended. */
export class Dispatcher implements Recipient, Office {
  readonly runtime: Runtime
  readonly #queues: ReadonlyMap<string, QueueOptions>
  #errands = 0
  /** Resolves when the repeated deliveries so far are in the waiting table, if any are not yet. */
  #handingOver: Promise<void> | undefined
  #onIdle: (() => void) | undefined

  constructor(
    private readonly desk: Desk,
    private readonly room: WaitingRoom,
    readonly replier: Replier,
    readonly journal: Journal | undefined,
    readonly mostAttempts: number,
    queues: readonly QueueOptions[],
  ) {
    this.runtime = desk.runtime
    this.#queues = new Map(queues.map((queue) => [queue.name, queue]))
  }

  get hungry(): boolean {
    return this.desk.hungry && !this.replier.congested
  }

  get waiting(): boolean {
    return this.runtime.database.awaySince !== undefined
  }

  /** Whether a crash now would cost a repeated delivery another of the broker's counts. */
  get handingOver(): boolean {
    return this.#handingOver !== undefined
  }

  receive(message: ConsumeMessage, from: Subscription): void {
    const { queue } = from.options
    if (!message.fields.redelivered) {
      const errand = this.#errand(message, queue, new InBroker(message, from, this.room))
      errand.subscription = from
      // If it crashed us first, the broker would count that against those, and may drop them at its limit.
      errand.gate = this.#handingOver
      return this.desk.submit(errand)
    }
    // It leaves the broker's custody for the table's.
    const row = this.room.add({ queue, message, leased: true })
    const { acknowledged, letGo } = from.handOver(message, row)
    const errand = this.#errand(message, queue, new InTable(row, this.room, {}, letGo))
    const handedOver = (): void => {
      if (this.#handingOver === acknowledged) this.#handingOver = undefined
    }
    acknowledged.then(handedOver, handedOver)
    errand.gate = this.#handingOver = acknowledged
    this.desk.submit(errand)
  }

  /** Takes a request from the waiting table. */
  resume({ id, queue, message, attempts, crashes, paused }: Claimed): void {
    const errand = this.#errand(message, queue, new InTable(id, this.room, { attempts, paused }))
    errand.attempts = attempts
    errand.resumed = true
    errand.alone = crashes === LAST_CHANCE
    if (crashes > LAST_CHANCE) errand.fault = parked()
    this.desk.submit(errand)
  }

  withdraw(from: Subscription, which: 'all' | 'unordered'): void {
    this.desk.withdraw(
      (errand, job) => (errand as Errand).subscription === from && (which === 'all' || !isOrdered(job)),
    )
  }

  ended(): void {
    if (--this.#errands === 0) this.#onIdle?.()
  }

  /** Resolves when every request has been answered and acknowledged, or put away. */
  async idle(): Promise<void> {
    if (this.#errands > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve))
  }

  #errand(message: Message, queue: string, custody: Custody): Errand {
    const errand = new Errand(message, queue, custody, this)
    const { replyTo } = message.properties
    errand.operations = this.#queues.get(queue)?.operations
    if (replyTo && (this.#queues.has(replyTo) || isMangled(replyTo))) {
      errand.oneWay = true
      errand.fault = badRequest('The replyTo property names a request queue of this worker, or is not UTF-8 text.')
    }
    this.#errands++
    return errand
  }
}
