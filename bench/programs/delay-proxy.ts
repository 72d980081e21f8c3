// Holds the database's answers for a set time. Timers are a millisecond coarse, so it naps in short steps instead.
import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { expose, now } from './expose.js'

const LONGEST_NAP_MS = 0.25

const { hostname, port } = new URL(process.env.DATABASE_URL!)
const held: { since: number; to: Socket; chunk: Buffer | undefined }[] = []
const cell = new Int32Array(new SharedArrayBuffer(4))
let holdMs = 0
let totals = { chunks: 0, heldMs: 0 }

function release(): void {
  const left = held[0]!.since + holdMs - now()
  if (left > 0) Atomics.wait(cell, 0, 0, Math.min(left, LONGEST_NAP_MS))
  while (held[0] && held[0].since + holdMs <= now()) {
    const { since, to, chunk } = held.shift()!
    totals.chunks++
    totals.heldMs += now() - since
    if (chunk) to.write(chunk)
    else to.end()
  }
  if (held.length > 0) setImmediate(release)
}

function hold(to: Socket, chunk?: Buffer): void {
  if (held.push({ since: now(), to, chunk }) === 1) setImmediate(release)
}

const listener = createServer({ noDelay: true }, (client) => {
  const server = connect({ host: hostname, port: Number(port) || 5432, noDelay: true })
  client.on('error', () => server.destroy()).pipe(server)
  server.on('error', () => client.destroy())
  server.on('data', (chunk: Buffer) => hold(client, chunk)).on('end', () => hold(client))
})
await once(listener.listen(0, '127.0.0.1'), 'listening')

export const commands = expose({
  port: () => (listener.address() as AddressInfo).port,
  hold: (milliseconds: number) => void (holdMs = milliseconds),
  /** The mean time for which chunks were held since the last call. */
  meanHold() {
    const mean = totals.heldMs / totals.chunks
    totals = { chunks: 0, heldMs: 0 }
    return mean
  },
})
