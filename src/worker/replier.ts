import type { ChannelModel } from 'amqplib'
import type { Session } from '../amqp/link.js'
import type { Reply } from '../desk/reply.js'
import type { Events } from '../engine/events.js'
import type { Properties } from '../protocol/message.js'
import { type Fate, ReplyChannel } from './reply-channel.js'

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

  constructor(
    private readonly events: Events,
    private readonly mostBytes: number,
  ) {}

  /** Whether replies are piling up, as they do while the broker blocks publishers. */
  get congested(): boolean {
    return this.#bytes > this.mostBytes
  }

  /** Takes up a new connection. */
  async attach({ connection, watch }: Session): Promise<void> {
    this.#channel = await ReplyChannel.on(connection, this.events)
    watch(this.#channel.channel)
    this.#connection = connection
    for (const envelope of this.#unsent.splice(0)) this.#route(envelope)
    void this.#trySuspects()
  }

  send(envelope: Envelope): void {
    this.#bytes += envelope.reply.body.length
    this.#route(envelope)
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
      if (!trial?.open) trial = await ReplyChannel.on(this.#connection!, this.events).catch(() => undefined)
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
