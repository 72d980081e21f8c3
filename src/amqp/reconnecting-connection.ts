import { setTimeout as sleep } from 'node:timers/promises'
import type { Channel, ChannelModel } from 'amqplib'
import { backoff } from '../core/backoff.js'
import { describeError, SetupError } from '../core/setup-error.js'
import type { Broker } from './broker.js'
import { destroySocket, hangUp } from './socket.js'

/** One connection to the broker, from its opening to its loss. */
export interface Session {
  readonly connection: ChannelModel
  /** Gives this connection up for a new one. */
  readonly restart: (reason: unknown) => void
  /** Ties a channel to the session: when it closes, the session restarts. */
  readonly watch: <C extends Channel>(channel: C) => C
}

export interface ReconnectOptions {
  /** Shown in the broker's list of connections. */
  name: string
  /** Opens channels and declares, on every new connection. If it throws, the connection counts as failed. */
  setup(session: Session): Promise<void>
  /** The connection is lost, or an attempt at a new one failed. */
  onDown?(reason: unknown): void
}

/** A connection that comes back by itself, also after a dead channel, which amqplib's own recovery ignores. */
export class ReconnectingConnection {
  readonly #closing = new AbortController()
  #connection: ChannelModel | undefined
  #up = false

  constructor(
    private readonly broker: Broker,
    private readonly options: ReconnectOptions,
  ) {}

  /** Whether it is connected and set up. */
  get up(): boolean {
    return this.#up
  }

  /** Makes the first connection, and keeps one from then on. If it throws, nothing is retried. */
  async open(): Promise<void> {
    const connection = await this.broker.connect(this.options.name)
    if (this.#closing.signal.aborted) return destroySocket(connection)
    this.#connection = connection
    let lost: { reason: unknown } | undefined
    const restart = (reason: unknown): void => {
      if (lost) return
      lost = { reason }
      if (this.#closing.signal.aborted) return
      destroySocket(connection)
      if (!this.#up) return
      this.#up = false
      this.options.onDown?.(reason)
      void this.keepTrying()
    }
    const watch = <C extends Channel>(channel: C): C => {
      channel.on('error', restart)
      // When the connection closes, its channels hear first, but only it knows why.
      channel.on('close', () => queueMicrotask(() => restart(new Error('The channel was closed'))))
      return channel
    }
    let closedBy: unknown
    connection.on('close', (error) => restart((closedBy = error) ?? new Error('The connection was closed')))
    try {
      await this.options.setup({ connection, restart, watch })
    } catch (error) {
      restart(error)
      this.broker.moveOn()
      // What was waiting on a channel hears only that it has ended.
      if (!closedBy) throw error
      throw new SetupError(`RabbitMQ broke off the start of "${this.options.name}": ${describeError(closedBy)}`)
    }
    if (lost) throw lost.reason
    this.#up = !this.#closing.signal.aborted
  }

  /** Tries to connect, with backoff, until it succeeds or `close` is called. */
  async keepTrying(): Promise<void> {
    const { signal } = this.#closing
    for (let attempt = 1; !signal.aborted; attempt++) {
      try {
        await sleep(backoff(attempt, 100, 3000), undefined, { signal })
        return await this.open()
      } catch (error) {
        if (!signal.aborted) this.options.onDown?.(error)
      }
    }
  }

  /** Closes for good. It never hangs or throws. */
  async close(): Promise<void> {
    this.#closing.abort()
    this.#up = false
    if (this.#connection) await hangUp(this.#connection)
  }
}
