import type { ChannelModel, ConfirmChannel, Message, Options } from 'amqplib'
import { typedHeaders } from '../core/headers.js'

/** A message to publish. */
export interface Publication {
  readonly exchange: string
  readonly routingKey: string
  readonly body: Buffer
  readonly options: Options.Publish & { headers: Readonly<Record<string, unknown>> }
}

/**
 * What became of a message.
 * - `confirmed`: the broker has it, or has returned it as unroutable.
 * - `refused`: the broker would not take it now, as when its queue is full.
 * - `no-exchange` and `rejected`: it is at fault, so that the broker closed the channel over it or it cannot be encoded.
 * - `abandoned`: the publisher was closed first. It may have arrived.
 */
export type PublishResult =
  | { readonly kind: 'confirmed' | 'refused' | 'abandoned' }
  | { readonly kind: 'no-exchange' | 'rejected'; readonly reason: string }

const CONFIRMED: PublishResult = { kind: 'confirmed' }

interface Pending {
  readonly publication: Publication
  readonly resolve: (result: PublishResult) => void
}

/** A channel, and the broker's reason if it has closed it. */
interface OpenChannel {
  readonly channel: ConfirmChannel
  open: boolean
  complaint?: string
}

/**
 * Publishes with confirms, in order, and tells what became of each message. What a lost connection leaves unconfirmed
 * goes out again on the next. When the broker closes the channel over one message it drops the others too, so all of
 * them become suspects, and are tried one at a time on another channel while new messages go on as before.
 */
export class ConfirmPublisher {
  /** The size of the bodies that have no result yet. */
  pendingBytes = 0
  #connection: ChannelModel | undefined
  #current: OpenChannel | undefined
  #opening = false
  #trying = false
  #closed = false
  readonly #unsent: Pending[] = []
  #suspects: Pending[] = []
  readonly #unconfirmed = new Set<Pending>()
  #lastHeaders: Publication['options']['headers'] = {}
  #lastTyped: Record<string, unknown> = {}

  /** @param onReturn Hears of a mandatory message that no queue took, before its confirm. */
  constructor(private readonly onReturn: (message: Message) => void) {}

  /** Takes up a new connection. */
  attach(connection: ChannelModel): void {
    this.#connection = connection
    connection.once('close', () => this.#connection === connection && (this.#connection = undefined))
    void this.#openChannel()
    void this.#trySuspects()
  }

  publish(publication: Publication): Promise<PublishResult> {
    const bytes = publication.body.length
    this.pendingBytes += bytes
    return new Promise((resolve) =>
      this.#route({ publication, resolve: (result) => ((this.pendingBytes -= bytes), resolve(result)) }),
    )
  }

  /** Gives up on whatever is not confirmed yet. The connection stays. */
  close(): void {
    this.#closed = true
    for (const { resolve } of [...this.#unconfirmed, ...this.#unsent, ...this.#suspects]) resolve({ kind: 'abandoned' })
    if (this.#current?.open) this.#current.channel.close().catch(() => {})
  }

  #route(pending: Pending): void {
    const current = this.#current
    if (this.#closed) return pending.resolve({ kind: 'abandoned' })
    if (!current?.open) {
      this.#unsent.push(pending)
      return void this.#openChannel()
    }
    this.#send(current, pending, (result) => {
      if (result) return pending.resolve(result)
      ;(current.complaint ? this.#suspects : this.#unsent).push(pending)
      // If the connection is going too, it closes after its channels.
      queueMicrotask(() => void Promise.all([this.#openChannel(), this.#trySuspects()]))
    })
  }

  async #openChannel(): Promise<void> {
    if (this.#opening || this.#current?.open) return
    this.#opening = true
    this.#current = await this.#newChannel()
    this.#opening = false
    if (this.#closed) this.close()
    else if (this.#current) for (const pending of this.#unsent.splice(0)) this.#route(pending)
  }

  async #trySuspects(): Promise<void> {
    if (this.#trying) return
    this.#trying = true
    let current: OpenChannel | undefined
    for (let suspect; (suspect = this.#suspects[0]);) {
      if (!current?.open) current = await this.#newChannel()
      if (!current) break
      const result = await new Promise<PublishResult | undefined>((done) => this.#send(current!, suspect, done))
      if (result) this.#suspects.shift()!.resolve(result)
      else if (current.complaint) this.#convict(suspect, current.complaint)
    }
    this.#trying = false
    await current?.channel.close().catch(() => {})
  }

  /** The broker names a missing exchange, which settles all the messages for it at once. */
  #convict(culprit: Pending, reason: string): void {
    const { exchange } = culprit.publication
    const isMissing = reason.includes(`no exchange '${exchange}' in vhost`)
    const isGuilty = (each: Pending): boolean => (isMissing ? each.publication.exchange === exchange : each === culprit)
    const kind = isMissing ? 'no-exchange' : 'rejected'
    for (const each of this.#suspects.filter(isGuilty)) each.resolve({ kind, reason })
    this.#suspects = this.#suspects.filter((each) => !isGuilty(each))
  }

  /** None while there is no connection. The next one starts things again. */
  async #newChannel(): Promise<OpenChannel | undefined> {
    const connection = this.#connection
    if (!connection || this.#closed) return undefined
    const channel = await connection.createConfirmChannel().catch(() => undefined)
    if (!channel) return connection === this.#connection ? undefined : this.#newChannel()
    const current: OpenChannel = { channel, open: true }
    // Only the broker's own complaints have a numeric code. Some of them close the whole connection.
    const complained = (error: Error & { code?: unknown }): void => {
      if (typeof error.code === 'number') current.complaint ??= error.message
    }
    connection.on('error', complained)
    channel.on('error', complained).on('return', this.onReturn)
    // Ahead of amqplib's own listener, which fails the unconfirmed messages as if they had been refused.
    channel.prependListener('close', () => {
      current.open = false
      connection.off('error', complained)
    })
    return current
  }

  /** `done` gets no result if the channel closes first. */
  #send(current: OpenChannel, pending: Pending, done: (result: PublishResult | undefined) => void): void {
    const { exchange, routingKey, body, options } = pending.publication
    try {
      current.channel.publish(
        exchange,
        routingKey,
        body,
        { ...options, headers: this.#typed(options.headers) },
        (error) => {
          this.#unconfirmed.delete(pending)
          done(!error ? CONFIRMED : current.open ? { kind: 'refused' } : undefined)
        },
      )
      this.#unconfirmed.add(pending)
    } catch (error) {
      const isClosing = error instanceof Error && error.name === 'IllegalOperationError'
      if (isClosing) current.open = false
      done(isClosing ? undefined : { kind: 'rejected', reason: `It cannot be sent: ${String(error)}` })
    }
  }

  /**
   * amqplib makes a prototype of each object of headers, which is slow in V8 for an object that it has not seen.
   * The replies of a group mostly have equal headers, so they can share one.
   */
  #typed(headers: Publication['options']['headers']): Record<string, unknown> {
    const last = this.#lastHeaders
    const names = Object.keys(headers)
    const equal = names.length === Object.keys(last).length && names.every((name) => headers[name] === last[name])
    if (!equal) this.#lastTyped = typedHeaders((this.#lastHeaders = headers))
    return this.#lastTyped
  }
}
