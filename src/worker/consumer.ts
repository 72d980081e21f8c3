import type { Broker } from '../amqp/broker.js'
import { ReconnectingConnection, type Session } from '../amqp/reconnecting-connection.js'
import type { Logger } from '../core/logger.js'
import { describeError } from '../core/setup-error.js'
import { declareQueue } from '../amqp/declare.js'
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
  readonly #connection: ReconnectingConnection
  readonly #heldBytes: HeldBytes
  #subscription: Subscription | undefined
  #subscribedAt = Infinity
  #stopped = false

  constructor(
    broker: Broker,
    private readonly recipient: Recipient,
    private readonly options: ConsumerOptions,
  ) {
    const { queue, logger } = options
    this.#heldBytes = new HeldBytes(options.maxHeldBytes)
    this.#connection = new ReconnectingConnection(broker, {
      name: `reprise consuming ${queue}`,
      setup: (session) => this.#subscribe(session),
      onDown: (reason) =>
        this.#stopped || logger.warn({ queue, error: describeError(reason) }, 'Not consuming; reconnecting'),
    })
  }

  get up(): boolean {
    return this.#connection.up && !this.#stopped
  }

  /** How long it has been consuming on its present connection. */
  get upForMs(): number {
    return performance.now() - this.#subscribedAt
  }

  open(): Promise<void> {
    return this.#connection.open()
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
    return this.#connection.close()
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
    this.#subscription = new Subscription(session, channel, this.recipient, {
      queue,
      heldBytes: this.#heldBytes,
      fixed,
    })
    await this.#subscription.start()
    this.#subscribedAt = performance.now()
    if (again) logger.info({ queue }, 'Consuming again')
  }
}
