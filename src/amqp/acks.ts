import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import type { Channel, Message } from 'amqplib'

/** A quorum queue writes each acknowledgement to disk, however many deliveries it covers, so they are gathered. */
const GATHER_MS = 10
/** How long finished deliveries wait for an earlier one, before they are acknowledged one by one. */
const STRAGGLE_MS = 25
/** amqplib writes a frame a turn of the event loop after it is given one. */
const LEAVING_MS = 2

/** The deliveries of one channel. It acknowledges many with one frame, but lets no slow one hold the others back. */
export class Acks {
  /** Whether each is finished, in the order of delivery. */
  readonly #unacknowledged = new Map<number, boolean>()
  #finished = 0
  #gathered = 0
  #gathering: NodeJS.Timeout | undefined
  #straggling: NodeJS.Timeout | undefined
  #leaving: Promise<void> | undefined
  #paused = false
  #open = true

  constructor(private readonly channel: Channel) {
    channel.on('close', () => (this.#open = false))
  }

  /** Once the channel is closed the broker has its deliveries back, and their tags mean nothing. */
  get open(): boolean {
    return this.#open
  }

  get outstanding(): number {
    return this.#unacknowledged.size
  }

  add(tag: number): void {
    this.#unacknowledged.set(tag, false)
  }

  /** @param batch How many may be finished before they are acknowledged without further delay. */
  ack(tag: number, batch = 1): void {
    this.#unacknowledged.set(tag, true)
    this.#finished++
    this.#gathering ??= setTimeout(() => this.#ackLeading(), GATHER_MS)
    if (++this.#gathered === batch) process.nextTick(() => this.#ackLeading())
  }

  /** Acknowledges without waiting for earlier deliveries, and resolves once that is written. */
  ackNow(tag: number): Promise<void> {
    this.ack(tag)
    return (this.#leaving ??= nextTurn().then(async () => {
      this.#leaving = undefined
      this.flush()
      await nextTurn()
      await sleep(LEAVING_MS)
    }))
  }

  /** Keeps acknowledgements back until `resume`. Returns how many deliveries after `tag` the broker has none for. */
  pause(tag: number): number {
    this.flush()
    this.#paused = true
    return [...this.#unacknowledged.keys()].filter((each) => each > tag).length
  }

  resume(): void {
    this.#paused = false
    this.#ackLeading()
  }

  /** Gives a delivery back to the queue. */
  requeue(tag: number): void {
    this.#unacknowledged.delete(tag)
    this.#send(() => this.channel.nack(tagged(tag), false, true))
  }

  /** Sends every acknowledgement that is due. */
  flush(): void {
    this.#sendLeading()
    clearTimeout(this.#straggling)
    this.#straggling = undefined
    for (const [tag, finished] of this.#unacknowledged) {
      if (this.#finished === 0) break
      if (!finished) continue
      this.#unacknowledged.delete(tag)
      this.#finished--
      this.#send(() => this.channel.ack(tagged(tag)))
    }
  }

  #ackLeading(): void {
    clearTimeout(this.#gathering)
    this.#gathering = undefined
    this.#gathered = 0
    if (this.#paused) return
    if (this.#sendLeading()) this.#straggling?.refresh()
    if (this.#finished > 0) this.#straggling ??= setTimeout(() => this.flush(), STRAGGLE_MS)
    else if (this.#straggling) this.flush()
  }

  /** Acknowledges, with one frame, all up to the first that is not finished. Returns whether there were any. */
  #sendLeading(): boolean {
    let last = 0
    for (const [tag, finished] of this.#unacknowledged) {
      if (!finished) break
      this.#unacknowledged.delete((last = tag))
      this.#finished--
    }
    if (last > 0) this.#send(() => this.channel.ack(tagged(last), true))
    return last > 0
  }

  #send(frame: () => void): void {
    try {
      if (this.#open) frame()
    } catch {
      // The channel is closing. The delivery will come again, and be answered from the stored reply.
    }
  }
}

/** amqplib wants a message, but reads only its delivery tag. Keeping the message would keep its body. */
const tagged = (deliveryTag: number): Message => ({ fields: { deliveryTag } }) as Message
