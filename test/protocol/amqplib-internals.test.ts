import { setTimeout as sleep } from 'node:timers/promises'
import { connect } from 'amqplib'
import { expect } from 'chai'
import { coalesceWrites, destroySocket, pauseReading } from '../../src/amqp/socket.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe("what reaches below amqplib's API", () => {
  const site = useSite()

  async function open() {
    const url = new URL(site.amqpUrl)
    url.searchParams.set('heartbeat', '1')
    const connection = (await connect(url.href)).on('error', () => {})
    site.defer(() => connection.close().catch(() => {}))
    const channel = await connection.createConfirmChannel()
    return { connection, channel, queue: (await channel.assertQueue('', { exclusive: true })).queue }
  }

  it('joins the messages of one tick into a few system calls', async () => {
    const { connection, channel, queue } = await open()
    coalesceWrites(connection)
    const socket = (connection.connection as any).stream
    let calls = 0
    for (const name of ['_write', '_writev']) {
      const write = socket[name].bind(socket)
      socket[name] = (...args) => (calls++, write(...args))
    }
    for (let sent = 0; sent < 100; sent++) channel.sendToQueue(queue, Buffer.from('a'))
    await channel.waitForConfirms()
    expect(calls).to.be.within(1, 10)
  })

  it('stops reading for longer than the heartbeats allow, and then goes on', async () => {
    const { connection, channel, queue } = await open()
    let received = 0
    await channel.consume(queue, () => received++, { noAck: true })
    const resume = pauseReading(connection)
    channel.sendToQueue(queue, Buffer.from('a'))
    await sleep(4000)
    expect(received).to.equal(0)
    resume()
    await until(() => received === 1)
    expect((await channel.checkQueue(queue)).consumerCount).to.equal(1)
  })

  it('drops a connection at once', async () => {
    const { connection } = await open()
    const closed = new Promise<Error>((resolve) => connection.on('close', resolve))
    destroySocket(connection)
    expect((await closed).message).to.equal('Connection dropped')
  })
})
