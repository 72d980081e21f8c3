import { randomUUID } from 'node:crypto'
import amqp from 'amqplib'
import { connect } from '../../src/client/index.js'
import { TcpProxy } from '../support/proxy.js'
import { servers } from '../support/servers.js'
import { until } from '../support/until.js'

export const STORED = { 'processed-at': '2027-01-01T00:00:00.000000Z' }

/** The error that a promise rejects with. */
export const failureOf = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(value)}`)),
    (error) => error,
  )

/** A real queue whose consumer answers as each test says, so that a test can lose, delay and reorder replies. */
export function useScriptedWorker() {
  let connection
  let opened = []
  const worker = {
    queue: '',
    channel: undefined,
    received: [],
    onRequest: (_message) => {},
    answer({ properties }, body, headers = {}) {
      worker.channel.sendToQueue(properties.replyTo, Buffer.from(JSON.stringify(body)), {
        correlationId: properties.correlationId,
        contentType: 'application/json',
        headers: { status: 200, ...headers },
      })
    },
    fail: (message, status, code, headers = {}) =>
      worker.answer(message, { error: { code, message: `It is ${code}` } }, { status, ...headers }),
    echo: (message) => worker.answer(message, JSON.parse(message.content)),
    nth: (count) => until(() => worker.received[count - 1]),
    async client(options = {}) {
      const client = await connect({ amqpUrl: servers().amqpUrl, queue: worker.queue, ...options })
      opened.push(client)
      return client
    },
    async proxy() {
      const proxy = await TcpProxy.start(servers().amqpUrl)
      opened.unshift(proxy)
      return proxy
    },
  }
  before(async () => (connection = await amqp.connect(servers().amqpUrl, { noDelay: true })))
  after(() => connection.close())
  beforeEach(async () => {
    Object.assign(worker, { queue: `test.client.${randomUUID()}`, received: [], onRequest: () => {} })
    worker.channel = await connection.createChannel()
    await worker.channel.assertQueue(worker.queue, { exclusive: true })
    const receive = (message) => message && worker.received.push(message) && worker.onRequest(message)
    await worker.channel.consume(worker.queue, receive, { noAck: true })
  })
  afterEach(async () => {
    await Promise.all(opened.map((each) => each.close()))
    opened = []
    await worker.channel.deleteQueue(worker.queue)
    await worker.channel.close()
  })
  return worker
}
