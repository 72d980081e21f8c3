import type { ChannelModel, Message } from 'amqplib'
import type { Session } from '../amqp/link.js'
import type { Reply } from '../desk/reply.js'
import type { Runtime } from '../engine/runtime.js'
import type { Properties } from '../protocol/message.js'
import { type Fate, ReplyChannel } from './reply-channel.js'

/** A caller that has gone may leave thousands of replies behind, so at most one is logged in this time. */
const LOSS_LOG_MS = 10_000

/** A reply on its way, and who waits to hear of it. */
export interface Envelope {
  readonly request: Properties
  readonly reply: Reply
  /** It may be one over which the broker closes the channel, as it does over a message past its size limit. */
  suspect: boolean
  /** Called once. Without `refusal`, the broker has the reply, or its queue is gone. */
  sent(refusal?: string): void
}

/**
 * Publishes replies with confirms. What a lost connection leaves unconfirmed goes out again on the next. Suspects go
 * one at a time on a channel of their own, so that only the culprit is blamed.
 */
export class Replier {
  #connection: ChannelModel | undefined
  #channel: ReplyChannel | undefined
  readonly #unsent: Envelope[] = []
  readonly #suspects: Envelope[] = []
  #trying = false
  #bytes = 0
  #lostUnlogged = 0
  #logsLossAt = 0

  constructor(
    private readonly runtime: Runtime,
    private readonly mostBytes: number,
  ) {}

  /** Whether replies are piling up, as they do while the broker blocks publishers. */
  get congested(): boolean {
    return this.#bytes > this.mostBytes
  }

  /** Takes up a new connection. */
  async attach({ connection, watch }: Session): Promise<void> {
    this.#channel = await ReplyChannel.on(connection, this.#onReturn)
    watch(this.#channel.channel)
    this.#connection = connection
    for (const envelope of this.#unsent.splice(0)) this.#route(envelope)
    void this.#trySuspects()
  }

  send(envelope: Envelope): void {
    this.#bytes += envelope.reply.body.length
    this.#route(envelope)
  }

  readonly #onReturn = ({ fields, properties }: Message): void => {
    const { events, logger } = this.runtime
    events.emit('replyLost')
    if (performance.now() < this.#logsLossAt) {
      this.#lostUnlogged++
      return
    }
    this.#logsLossAt = performance.now() + LOSS_LOG_MS
    logger.warn(
      {
        replyTo: fields.routingKey,
        correlationId: properties.correlationId as unknown,
        othersLost: this.#lostUnlogged,
      },
      'A reply was lost: replyTo must be the name of a queue that exists',
    )
    this.#lostUnlogged = 0
  }

  #route(envelope: Envelope): void {
    if (!this.#channel?.open) return void this.#unsent.push(envelope)
    if (envelope.suspect) {
      this.#suspects.push(envelope)
      return void this.#trySuspects()
    }
    this.#channel.publish(envelope.request, envelope.reply, (fate) => {
      envelope.suspect = fate.kind === 'closed'
      if (envelope.suspect || fate.kind === 'lost') this.#unsent.push(envelope)
      else this.#end(envelope, fate)
    })
  }

  async #trySuspects(): Promise<void> {
    if (this.#trying) return
    this.#trying = true
    let trial: ReplyChannel | undefined
    while (this.#suspects.length > 0) {
      if (!trial?.open) trial = await ReplyChannel.on(this.#connection!, this.#onReturn).catch(() => undefined)
      if (!trial) break
      const { request, reply } = this.#suspects[0]!
      const fate = await new Promise<Fate>((resolve) => trial!.publish(request, reply, resolve))
      if (fate.kind === 'lost') break
      this.#end(this.#suspects.shift()!, fate)
    }
    this.#trying = false
    await trial?.channel.close().catch(() => {})
  }

  #end(envelope: Envelope, fate: Fate): void {
    this.#bytes -= envelope.reply.body.length
    envelope.sent('reason' in fate ? fate.reason : undefined)
  }
}
