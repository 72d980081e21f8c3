import type { Broker } from '../amqp/broker.js'
import { Link, type Session } from '../amqp/link.js'
import type { Logger } from '../logger.js'
import { describeError } from '../setup-error.js'
import { declareQueue } from './declare.js'
import { HeldBytes } from './held-bytes.js'
import { type Recipient, Subscription } from './subscription.js'

export interface ConsumerOptions {
  queue: string
  queueType: 'quorum' | 'classic'
  maxHeldBytes: number
  logger: Logger
}

/** One request queue, on a connection of its own that comes back by itself. */
export class Consumer {
  readonly #link: Link
  readonly #held: HeldBytes
  #subscription: Subscription | undefined
  #stopped = false

  constructor(
    broker: Broker,
    private readonly recipient: Recipient,
    private readonly options: ConsumerOptions,
  ) {
    const { queue, logger } = options
    this.#held = new HeldBytes(options.maxHeldBytes)
    this.#link = new Link(broker, {
      name: `reprise consuming ${queue}`,
      setup: (session) => this.#subscribe(session),
      onDown: (reason) =>
        this.#stopped || logger.warn({ queue, error: describeError(reason) }, 'Not consuming; reconnecting'),
    })
  }

  get up(): boolean {
    return this.#link.up && !this.#stopped
  }

  open(): Promise<void> {
    return this.#link.open()
  }

  /** Takes no more requests. Those that have started can still be acknowledged. */
  async stop(): Promise<void> {
    this.#stopped = true
    await this.#subscription?.stop()
  }

  /** Sends the last acknowledgements. */
  async flush(): Promise<void> {
    await this.#subscription?.close()
  }

  close(): Promise<void> {
    return this.#link.close()
  }

  async #subscribe(session: Session): Promise<void> {
    const { queue, queueType, logger } = this.options
    const difference = await declareQueue(session.connection, queue, queueType)
    if (difference) logger.info({ queue, difference }, 'The queue exists with other arguments, and is used as it is')
    // The broker names only the first difference, and a queue that is not durable may well delete itself too.
    const fixed = /'(durable|auto_delete|x-single-active-consumer)'/.test(difference ?? '')
    const channel = session.watch(await session.connection.createChannel())
    if (this.#stopped) return
    const again = this.#subscription !== undefined
    this.#subscription = new Subscription(session, channel, this.recipient, { queue, held: this.#held, fixed })
    await this.#subscription.start()
    if (again) logger.info({ queue }, 'Consuming again')
  }
}
