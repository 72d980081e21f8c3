import type { ChannelModel } from 'amqplib'
import { pauseReading } from '../amqp/socket.js'
import type { Message } from '../core/message.js'

const BYTES_PER_VALUE = 16

/** About how much a message holds. Its headers count, for they may be far larger than its body. */
export const bytesOf = ({ content, properties }: Message): number => content.length + weigh(properties.headers)

/** A small body is a slice of all that the socket read with it, and would keep that alive uncounted. */
export const unpinned = (body: Buffer): Buffer =>
  body.buffer.byteLength > body.length * 2 + Buffer.poolSize ? Buffer.from(body) : body

function weigh(value: unknown): number {
  if (typeof value === 'string' || Buffer.isBuffer(value)) return value.length
  if (typeof value !== 'object') return 0
  let bytes = 0
  for (const name in value) bytes += BYTES_PER_VALUE + name.length + weigh((value as Record<string, unknown>)[name])
  return bytes
}

/**
 * The bytes of one queue's requests that are in our memory. Past the limit, its connection is not read. The count
 * outlasts a connection, as requests that wait for the database or for their reply to leave do.
 */
export class HeldBytes {
  #bytes = 0
  #connection: ChannelModel | undefined
  #resume: (() => void) | undefined

  constructor(readonly limit: number) {}

  get paused(): boolean {
    return this.#resume !== undefined
  }

  /** Names the connection on which deliveries come from now on, if any are wanted. */
  watch(connection: ChannelModel | undefined): void {
    this.#readOn()
    this.#connection = connection
  }

  add(bytes: number): void {
    this.#bytes += bytes
    if (this.#bytes > this.limit && this.#connection) this.#resume ??= pauseReading(this.#connection)
  }

  remove(bytes: number): void {
    this.#bytes -= bytes
    if (this.#resume && this.#bytes <= this.limit * 0.75) this.#readOn()
  }

  #readOn(): void {
    this.#resume?.()
    this.#resume = undefined
  }
}
