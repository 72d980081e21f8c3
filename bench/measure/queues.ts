import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ConfirmChannel, ConsumeMessage } from 'amqplib'
import { queueOptions } from '../../src/amqp/declare.js'
import { now } from '../programs/expose.js'
import type { Stage } from '../stage.js'
import type { Request } from '../workloads/workload.js'

const STALL_MS = 60_000
const UNCONFIRMED = 10_000

/** A contender's queues, from the driver's side. Replies go to an exclusive queue, as most callers have it. */
export class Queues {
  readonly replies: string
  /** For messages from the outbox. */
  readonly sink: string
  readonly #login: string
  #channel!: ConfirmChannel

  constructor(
    private readonly stage: Stage,
    readonly requests: string,
    readonly type: 'quorum' | 'classic',
  ) {
    this.replies = `${requests}.replies`
    this.sink = `${requests}.sink`
    this.#login = decodeURIComponent(new URL(stage.servers.amqpUrl).username) || 'guest'
  }

  async open(): Promise<void> {
    this.#channel = await this.stage.broker.createConfirmChannel()
    await this.#channel.assertQueue(this.requests, queueOptions(this.type))
    for (const queue of [this.replies, this.sink]) {
      await this.#channel.assertQueue(queue, { exclusive: true, durable: false })
    }
  }

  /** Returns false if the socket needs time. */
  send({ id: messageId, body, type }: Request): boolean {
    const contentType = type ? 'application/json' : 'application/xml'
    const properties = { messageId, type, contentType, userId: this.#login, replyTo: this.replies, persistent: true }
    return this.#channel.sendToQueue(this.requests, Buffer.from(body), properties)
  }

  /** Resolves once the broker has confirmed them all. */
  async fill(requests: readonly Request[]): Promise<void> {
    for (const [index, request] of requests.entries()) {
      if (!this.send(request)) await once(this.#channel, 'drain')
      if (index % UNCONFIRMED === UNCONFIRMED - 1) await this.#channel.waitForConfirms()
    }
    await this.#channel.waitForConfirms()
  }

  /** Returns the time at which a queue held `count` messages. It looks seldom until the end is near. */
  async reached(queue: string, count: number, since: number): Promise<number> {
    let last = { depth: 0, at: now() }
    for (;;) {
      const { messageCount: depth } = await this.#channel.checkQueue(queue)
      const at = now()
      if (depth >= count) return at
      if (depth > last.depth) last = { depth, at }
      if (at - last.at > STALL_MS) throw new Error(`Only ${depth} of ${count} messages arrived`)
      const leftMs = depth === 0 ? 0 : ((at - since) * (count - depth)) / depth
      await sleep(Math.min(100, Math.max(4, leftMs / 4)))
    }
  }

  /** Consumes a queue until `take` returns true, or throws. */
  async read(queue: string, take: (message: ConsumeMessage) => boolean, meanwhile?: () => unknown): Promise<void> {
    let settle!: (error?: unknown) => void
    const done = new Promise<void>((resolve, reject) => (settle = (error) => (error ? reject(error) : resolve())))
    const stall = setTimeout(() => settle(new Error('Replies are missing')), STALL_MS)
    const onMessage = (message: ConsumeMessage | null): void => {
      try {
        stall.refresh()
        if (take(message!)) settle()
      } catch (error) {
        settle(error)
      }
    }
    const consuming = this.#channel.consume(queue, onMessage, { noAck: true })
    await Promise.all([done, consuming.then(meanwhile)]).finally(() => clearTimeout(stall))
    await this.#channel.cancel((await consuming).consumerTag)
  }

  async close(): Promise<void> {
    for (const queue of [this.requests, this.replies, this.sink]) await this.#channel.deleteQueue(queue)
    await this.#channel.close()
  }
}
