import type { ChannelModel } from 'amqplib'
import { backoff } from '../backoff.js'
import { DatabaseAway } from '../database/database.js'
import type { ParkCause } from '../engine/events.js'
import type { Runtime } from '../engine/runtime.js'
import { Repeater } from '../repeater.js'
import { describeError } from '../setup-error.js'
import { Courier } from './courier.js'
import { OutboxTable, type Outgoing } from './outbox-table.js'

const POLL_MS = 500
/** For a message that the broker keeps refusing, as a full queue does: about a quarter of an hour. */
const MOST_ATTEMPTS = 20

/** Sends what handlers have put in the outbox: right after a commit here, and soon after one anywhere else. */
export class Relay {
  readonly #table: OutboxTable
  readonly #repeater: Repeater
  #courier: Courier | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly login: string,
  ) {
    this.#table = new OutboxTable(runtime.database.sql, login, [...runtime.operations.keys()])
    this.#repeater = new Repeater(
      () => this.#round(),
      POLL_MS,
      (error) =>
        error instanceof DatabaseAway ||
        runtime.logger.warn({ error: describeError(error) }, 'Cannot relay the outbox'),
    )
    runtime.events.on('outboxFilled', () => this.#repeater.nudge())
  }

  /** Takes up a new connection. */
  attach(connection: ChannelModel): void {
    const courier = (this.#courier = new Courier(connection, this.login, this.runtime.headerNames.sentAt))
    connection.on('close', () => this.#courier === courier && (this.#courier = undefined))
    this.#repeater.nudge()
  }

  /** Sends one last batch. Whatever is left goes with another worker, or the next. */
  async stop(): Promise<void> {
    await this.#repeater.stop()
    await this.#round().catch(() => {})
  }

  async #round(): Promise<boolean> {
    const courier = this.#courier
    const claimed = courier ? await this.#table.claim() : []
    for (const message of claimed.filter(({ foreign }) => foreign)) {
      const detail = `The login ${message.foreign} may have sent it, and has not come back for it. A redrive sends it under any worker's login, which a receiving Reprise takes for a new request.`
      await this.#park([message], 'undeliverable', detail)
    }
    const ours = claimed.filter(({ foreign }) => !foreign)
    if (ours.length > 0) await this.#send(courier!, ours)
    // A commit here nudges us, so only a backlog needs another look at once.
    return claimed.length > 1
  }

  async #send(courier: Courier, messages: readonly Outgoing[]): Promise<void> {
    const fates = await courier.deliver(messages)
    const those = (kind: string): Outgoing[] => messages.filter((_, index) => fates[index]!.kind === kind)
    const sent = those('sent')
    if (sent.length > 0) {
      await this.#table.markSent(sent)
      this.runtime.events.emit('relayed', sent.length)
    }
    await this.#park(those('unroutable'), 'unroutable', 'No queue is bound for its exchange and routing key.')
    await this.#retry(those('refused'))
    const closing = fates.find((fate) => fate.kind === 'closed')
    if (closing) await this.#findCulprit(courier, those('closed'), closing.reason)
  }

  /** One of these closed the channel, and took the others with it. */
  async #findCulprit(courier: Courier, suspects: readonly Outgoing[], reason: string): Promise<void> {
    // The broker names a missing exchange, which settles all the messages for it at once.
    const isNamed = ({ exchange }: Outgoing): boolean => reason.includes(`no exchange '${exchange}' in vhost`)
    const rest = suspects.filter((message) => !isNamed(message))
    if (rest.length < suspects.length) await this.#park(suspects.filter(isNamed), 'unroutable', reason)
    else if (rest.length === 1) return this.#park(rest, 'undeliverable', reason)
    const half = Math.ceil(rest.length / 2)
    for (const part of [rest.slice(0, half), rest.slice(half)]) if (part.length > 0) await this.#send(courier, part)
  }

  async #retry(refused: readonly Outgoing[]): Promise<void> {
    const again = refused.filter(({ attempts }) => attempts < MOST_ATTEMPTS)
    if (again.length > 0) await this.#table.postpone(again, backoff(again[0]!.attempts, 500, 120_000))
    const spent = refused.filter(({ attempts }) => attempts >= MOST_ATTEMPTS)
    await this.#park(spent, 'undeliverable', 'The broker kept refusing it. Is its queue full?')
  }

  async #park(messages: readonly Outgoing[], cause: ParkCause, detail: string): Promise<void> {
    if (messages.length === 0) return
    await this.#table.park(messages, cause, detail)
    for (const { messageId, exchange, routingKey } of messages) {
      this.runtime.events.emit('parked', cause)
      this.runtime.logger.warn({ id: messageId, exchange, routingKey, cause }, 'Outbox message parked')
    }
  }
}
