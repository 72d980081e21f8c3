import amqp from 'amqplib'
import { expect } from 'chai'
import { connect } from '../../src/client/index.js'
import { startRabbit } from '../../src/local/rabbit.js'
import { failureOf } from './scripted.js'

describe('a client whose broker turns it away', function () {
  this.timeout(120_000)
  let rabbit, connection, channel, client
  before(async () => {
    rabbit = await startRabbit({ config: { max_message_size: 10_000 } })
    connection = await amqp.connect(rabbit.url)
    channel = await connection.createChannel()
    await channel.assertQueue('q', { durable: true })
  })
  after(async () => {
    await connection?.close()
    await rabbit?.close()
  })
  beforeEach(async () => (client = await connect({ amqpUrl: rabbit.url, queue: 'q' })))
  afterEach(() => client.close())

  it('fails only the request that is too large', async () => {
    const [error] = await Promise.all([failureOf(client.send('a', 'x'.repeat(20_000))), client.send('a', 'small')])
    expect(error).to.include({ name: 'RejectedError', code: 'too-large' })
    expect(String((await channel.get('q', { noAck: true })).content)).to.equal('"small"')
  })

  it('keeps its deadline under a memory alarm, and goes on after it', async () => {
    await rabbit.ctl('set_vm_memory_high_watermark', 'absolute', '1')
    let error
    while (!error?.cause) error = await failureOf(client.call('a', 1, { timeoutMs: 100 }))
    expect(error.message).to.include('RabbitMQ is blocking publishers')
    const waiting = client.send('a', 2, { id: 'waits' })
    await rabbit.ctl('set_vm_memory_high_watermark', '0.9')
    expect(await waiting).to.equal('waits')
  })

  it('says so when its login may not publish', async () => {
    await client.close()
    await rabbit.ctl('set_permissions', 'reprise', '.*', '^$', '.*')
    client = await connect({ amqpUrl: rabbit.url, queue: 'q', timeoutMs: Infinity })
    expect((await failureOf(client.call('a', 1))).message).to.include('ACCESS_REFUSED')
  })
})
