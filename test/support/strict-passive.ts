import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'

const PROTOCOL_HEADER_BYTES = 8
const METHOD_FRAME = 1
const QUEUE_DECLARE = (50 << 16) | 10

/**
 * A proxy that clears the passive flag of each queue.declare. To a login that may configure nothing, any RabbitMQ
 * behind it answers as 4.2.6 and 4.3.0 do.
 */
export async function startStrictPassiveProxy(url: string) {
  const target = new URL(url)
  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: target.hostname, port: Number(target.port), noDelay: true })
    for (const socket of [client, server]) {
      socket.on('error', () => {}).on('close', () => [client, server].forEach((each) => each.destroy()))
    }
    server.pipe(client)
    let unsent = Buffer.alloc(0)
    let greeted = false
    const nextLength = () => (!greeted ? PROTOCOL_HEADER_BYTES : unsent.length < 7 ? 7 : unsent.readUInt32BE(3) + 8)
    client.on('data', (chunk) => {
      unsent = Buffer.concat([unsent, chunk])
      for (let length; (length = nextLength()) <= unsent.length; greeted = true) {
        // The queue's name has its length at byte 13, and the flags follow it.
        if (unsent[0] === METHOD_FRAME && unsent.readUInt32BE(7) === QUEUE_DECLARE) unsent[14 + unsent[13]] &= ~1
        server.write(unsent.subarray(0, length))
        unsent = unsent.subarray(length)
      }
    })
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  const through = Object.assign(new URL(url), { port: (listener.address() as AddressInfo).port })
  return { url: through.href, close: () => void listener.close() }
}
