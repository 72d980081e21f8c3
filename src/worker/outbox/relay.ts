import type { Session } from '../../amqp/reconnecting-connection.js'
import type { Runtime } from '../../chain/runtime.js'
import { backoff } from '../../core/backoff.js'
import type { ParkCause } from '../../core/events.js'
import { Repeater } from '../../core/repeater.js'
import {
  claimMessages,
  markSent,
  type Outgoing,
  postponeMessages,
  type Sender,
  unsentAmong,
} from '../../store/outbox.js'
import { parkMessages } from '../../store/parked.js'
import { warnUnlessAway } from '../warn.js'
import { DueMessages, POLL_MS } from './due-messages.js'
import { FailingTargets } from './failing-targets.js'
import { BatchPublisher, type SendResult } from './publish.js'

/** For a message that the broker keeps refusing, as a full queue does: about a quarter of an hour. */
const MOST_ATTEMPTS = 20

const REFUSED = { error: 'The broker refused it. Is its queue full, or without a leader?', longestDelayMs: 120_000 }
const UNCONFIRMED = { error: 'The broker did not confirm it. Has its queue lost its leader?', longestDelayMs: 10_000 }

/** A connection to the broker, and the publisher of its usual batches. */
interface Attached {
  readonly session: Session
  readonly publisher: BatchPublisher
  readonly newPublisher: () => BatchPublisher
}

/** Sends what handlers have put in the outbox: right after a commit here, and soon after one anywhere else. */
export class Relay {
  readonly #sender: Sender
  readonly #failing: FailingTargets
  readonly #due: DueMessages
  readonly #sending: Repeater
  readonly #probing: Repeater
  #attached: Attached | undefined

  constructor(
    private readonly runtime: Runtime,
    login: string,
  ) {
    this.#sender = { login, operations: [...runtime.operations.keys()] }
    this.#failing = new FailingTargets(runtime.logger)
    this.#due = new DueMessages(runtime.database.sql, this.#sender, this.#failing)
    const warn = warnUnlessAway(runtime, 'Cannot relay the outbox')
    this.#sending = new Repeater(() => this.#sendBatch(), POLL_MS, warn)
    this.#probing = new Repeater(() => this.#probe(), POLL_MS, warn)
    runtime.events.on('outboxFilled', (entries) => {
      this.#due.add(entries)
      this.#sending.nudge()
    })
  }

  /** Takes up a new connection, which must be the outbox's alone. */
  attach(session: Session): void {
    const { connection } = session
    let blocked = false
    connection.on('blocked', () => (blocked = true)).on('unblocked', () => (blocked = false))
    const identity = { login: this.#sender.login, sentAtHeader: this.runtime.headerNames.sentAt }
    const newPublisher = (): BatchPublisher => new BatchPublisher(connection, identity, () => blocked)
    const attached = (this.#attached = { session, publisher: newPublisher(), newPublisher })
    connection.on('close', () => {
      blocked = false
      attached.publisher.close()
      if (this.#attached === attached) this.#attached = undefined
    })
    this.#due.searchSoon()
    this.#sending.nudge()
  }

  /** Sends one last batch. Whatever is left goes with another worker, or the next. */
  async stop(): Promise<void> {
    await Promise.all([this.#sending.stop(), this.#probing.stop()])
    await this.#sendBatch().catch(() => {})
  }

  async #sendBatch(): Promise<boolean> {
    const attached = this.#attached
    if (!attached) return false
    const messages = await this.#claim(await this.#due.next())
    const results = await attached.publisher.send(messages)
    const connectionLost = this.#attached !== attached
    if (!connectionLost && results.some(({ kind }) => kind === 'abandoned')) {
      // A few hundred messages for a queue without a leader make the broker stop reading the whole connection.
      this.#attached = undefined
      attached.session.restart(new Error('The broker stopped confirming messages'))
    }
    await this.#record(messages, results, connectionLost)
    return this.#due.hasMore
  }

  /** Tries one message of each failing target, on a channel that nothing else waits for. */
  async #probe(): Promise<boolean> {
    const [attached, targets] = [this.#attached, this.#failing.all]
    if (!attached || targets.length === 0) return false
    const ids = targets.map(({ probe }) => probe)
    const messages = await this.#claim(ids)
    if (messages.length > 0) {
      const publisher = attached.newPublisher()
      await this.#record(messages, await publisher.send(messages).finally(() => publisher.close()), false)
    }
    if (this.#failing.keepOnly(targets, new Set(await unsentAmong(this.runtime.database.sql, ids))) === 0) return false
    this.#due.searchSoon()
    this.#sending.nudge()
    return false
  }

  /** Leases the rows that are still due, and parks those that only another login may send. */
  async #claim(ids: readonly string[]): Promise<Outgoing[]> {
    const claimed = ids.length > 0 ? await claimMessages(this.runtime.database.sql, this.#sender, ids) : []
    for (const message of claimed.filter(({ foreign }) => foreign)) {
      const detail = `The login ${message.foreign} may have sent it, and has not come back for it. A redrive sends it under any worker's login, which a receiving Reprise takes for a new request.`
      await this.#park([message], 'undeliverable', detail)
    }
    return claimed.filter(({ foreign }) => !foreign)
  }

  async #record(all: readonly Outgoing[], results: readonly SendResult[], connectionLost: boolean): Promise<void> {
    const sent = results.map((result, index) => ({ result, message: all[index]! }))
    for (const alike of Map.groupBy(sent, ({ result }) =>
      'reason' in result ? result.reason : result.kind,
    ).values()) {
      const [{ result }, messages] = [alike[0]!, alike.map(({ message }) => message)]
      if (result.kind === 'confirmed') await this.#markSent(messages)
      else if (result.kind === 'returned')
        await this.#park(messages, 'unroutable', 'No queue is bound for its exchange and routing key.')
      else if (result.kind === 'no-exchange') await this.#park(messages, 'unroutable', result.reason)
      else if (result.kind === 'rejected') await this.#park(messages, 'undeliverable', result.reason)
      else if (result.kind === 'refused') await this.#retryOrPark(messages)
      // What a lost connection took along is nobody's fault, and goes again when its lease has run out.
      else if (!connectionLost) await this.#retry(messages, UNCONFIRMED)
    }
  }

  async #markSent(messages: readonly Outgoing[]): Promise<void> {
    await markSent(this.runtime.database.sql, idsOf(messages))
    this.runtime.events.emit('relayed', messages.length)
  }

  async #retryOrPark(refused: readonly Outgoing[]): Promise<void> {
    await this.#retry(
      refused.filter(({ attempts }) => attempts < MOST_ATTEMPTS),
      REFUSED,
    )
    const spent = refused.filter(({ attempts }) => attempts >= MOST_ATTEMPTS)
    await this.#park(spent, 'undeliverable', 'The broker kept refusing it. Is its queue full?')
  }

  async #retry(messages: readonly Outgoing[], { error, longestDelayMs }: typeof REFUSED): Promise<void> {
    if (messages.length === 0) return
    for (const message of messages) this.#failing.add(message, error)
    const rows = messages.map(({ id, attempts }) => ({ id, delayMs: backoff(attempts, POLL_MS, longestDelayMs) }))
    await postponeMessages(this.runtime.database.sql, rows, error)
  }

  /** A message keeps its login through a redrive, unless it is parked because no worker has that login any more. */
  async #park(messages: readonly Outgoing[], cause: ParkCause, detail: string): Promise<void> {
    if (messages.length === 0) return
    const { database, events, logger } = this.runtime
    await parkMessages(database.sql, idsOf(messages), { cause, detail, keepLogin: !messages[0]!.foreign })
    for (const { messageId, exchange, routingKey } of messages) {
      events.emit('parked', cause)
      logger.warn({ id: messageId, exchange, routingKey, cause }, 'Outbox message parked')
    }
  }
}

const idsOf = (messages: readonly Outgoing[]): string[] => messages.map(({ id }) => id)
