// Reaches below amqplib's API for what it does not offer: joining writes, dropping the socket and pausing reads.
import type { Socket } from 'node:net'
import type { ChannelModel } from 'amqplib'
import { unlessLate } from '../core/timeout.js'

const CLOSE_TIMEOUT_MS = 1000

interface Internals {
  stream: Socket
  recvSinceLastCheck: boolean
}

const internals = (connection: ChannelModel): Internals => connection.connection as unknown as Internals

/** amqplib makes a system call for every message. This joins those of one tick into one. */
export function coalesceWrites(connection: ChannelModel): void {
  const socket = internals(connection).stream
  const write = socket.write.bind(socket)
  const uncork = (): void => socket.uncork()
  socket.write = (chunk: Uint8Array): boolean => {
    if (!socket.writableCorked) {
      socket.cork()
      process.nextTick(uncork)
    }
    return write(chunk)
  }
}

/** Drops the connection now, where a polite close could wait for ever on a broker that is blocking or gone. */
export function destroySocket(connection: ChannelModel): void {
  internals(connection).stream.destroy(new Error('Connection dropped'))
}

/** Closes the connection politely, or else drops it. It never hangs or throws. */
export async function hangUp(connection: ChannelModel): Promise<void> {
  await unlessLate(CLOSE_TIMEOUT_MS, connection.close())
  destroySocket(connection)
}

/**
 * Stops reading until the returned function is called, so that deliveries wait in the broker and not in our memory.
 * Prefetch cannot do that: it counts messages, not bytes.
 */
export function pauseReading(connection: ChannelModel): () => void {
  const inner = internals(connection)
  const socket = inner.stream
  // The broker's heartbeats go unread too, which must not pass for a dead connection.
  const excuse = setInterval(() => (inner.recvSinceLastCheck = true), 500).unref()
  socket.read = () => null
  return () => {
    clearInterval(excuse)
    Reflect.deleteProperty(socket, 'read')
    setImmediate(() => socket.emit('readable'))
  }
}
