import type { ConsumeMessage } from 'amqplib'
import type { Message } from '../core/message.js'
import type { RequestProcessor } from '../engine/request-processor.js'
import type { Source } from '../engine/source.js'
import type { Claimed } from '../store/waiting/claim.js'
import type { DeferredRequests } from './deferred-requests.js'
import { rowFieldsOf } from './row-fields.js'
import type { Subscription } from './subscription.js'

/** Any number of promises, as one. */
class Pending {
  /** Resolves when those added so far have. Absent if they already have. */
  all: Promise<unknown> | undefined

  add(work: Promise<unknown>): Promise<unknown> {
    const all = (this.all = Promise.all([this.all, work]).then(() => {}))
    return all.finally(() => this.all === all && (this.all = undefined))
  }
}

/**
 * Turns redeliveries into rows of the deferred table, which is how the request that crashes workers is found.
 *
 * The broker only tells that a message has been delivered before, which is as true of its neighbours. In a row, each
 * start of the app's code is noted before it happens, and a lease that then runs out counts as a crash.
 */
export class Redeliveries {
  /** Until they are acknowledged, a crash would use up another of the deliveries that the broker allows them. */
  readonly unacknowledged = new Pending()
  /** Until they are read, their ordering keys are unknown, and a new delivery could pass them. */
  readonly unread = new Pending()

  constructor(
    private readonly processor: RequestProcessor,
    private readonly deferred: DeferredRequests,
    private readonly sourceOf: (message: Message, queue: string) => Source,
  ) {}

  /** Stores, acknowledges and reads a redelivery. */
  store(message: ConsumeMessage, from: Subscription): Promise<unknown> {
    const row = this.deferred.addUnread(from.options.queue, message)
    const { acknowledged, letGo } = from.handOver(message, row)
    const read = acknowledged.then(async () => this.fillInRow(await row)).finally(letGo)
    return Promise.all([this.unacknowledged.add(acknowledged), this.unread.add(read)])
  }

  /** Reads an unread row and releases it. It is then claimed like any other, in its operation's turn and its key's order. */
  async fillInRow(row: Claimed): Promise<void> {
    const { queue, message, paused } = row
    const request = await this.processor.readWithoutRunning(message, this.sourceOf(message, queue))
    await this.deferred.release(row, { ...rowFieldsOf(request, queue), paused, crashes: 0 })
  }
}
