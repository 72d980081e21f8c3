import { expect } from 'chai'
import { note } from '../support/ledger.js'
import { held } from './held.js'
import { eventually, expectAnswered, numbered, together } from './together.js'

const withHeartbeat = (url, seconds) => `${url}?heartbeat=${seconds}`

/** The worker loses the broker while slow handlers run, and more requests wait behind them. */
const lostWhileSlow = (type, lose) => async (site) => {
  const slow = held()
  const proxy = await site.proxy(site.amqpUrl)
  const amqpUrl = withHeartbeat(proxy.url, 2)
  await site.serve({ handlers: { slow: slow.handler }, amqpUrl, queueType: type, database: { poolSize: 4 } })
  const { replyTo, read } = await site.mailbox()
  const ids = numbered(30)
  await site.fill(await site.caller(), 'slow', ids, { replyTo })
  await eventually(() => slow.runs.length === 3)
  lose(proxy)
  await eventually(() => site.logged(/Consuming again/))
  slow.letGo()
  await expectAnswered(await read(), ids)
  await site.expectOnce(ids)
  expect(slow.runs).to.have.length(ids.length)
}

const deleted = (queueType) => async (site) => {
  await site.serve({ handlers: { note }, queueType })
  await site.withChannel((channel) => channel.deleteQueue(site.queue))
  await eventually(() => site.logged(/Consuming again/))
  expect((await (await site.caller()).json('note', { note: 'a' })).status).to.equal(200)
}

/** A queue that exists is used as it is, also when the worker speeds up and changes its prefetch. */
const existing = (options) => async (site) => {
  await site.withChannel((channel) => channel.assertQueue(site.queue, options))
  const ids = numbered(150)
  await site.fill(await site.caller(), 'note', ids)
  await site.serve({ handlers: { note } })
  await site.expectOnce(ids)
  expect(site.logged(/reconnecting/)).to.equal(false)
}

async function fullQueue(site) {
  const name = site.newQueue()
  const full = { 'x-queue-type': 'classic', 'x-max-length': 1, 'x-overflow': 'reject-publish' }
  const alice = await site.caller()
  await alice.channel.assertQueue(name, { arguments: full })
  await alice.send('filler', { queue: name })
  return { alice, name }
}

describe('faults of the broker', () => {
  together({
    'runs each request once when the connection is cut during slow handlers': lostWhileSlow('quorum', (p) => p.cut()),
    'does so on a classic queue': lostWhileSlow('classic', (proxy) => proxy.cut()),
    'does so when the connection goes half-open': lostWhileSlow('quorum', (proxy) => proxy.halfOpen()),

    'sends a reply again that the connection lost before its confirm': async (site) => {
      const proxy = await site.proxy(site.amqpUrl)
      await site.serve({ handlers: { note }, amqpUrl: proxy.url })
      const cut = proxy.cutOn('processed-at')
      const reply = await (await site.caller()).json('note', { note: 'a' })
      await cut
      expect(reply.status).to.equal(200)
      expect(reply.headers).to.not.have.property('replayed')
    },

    'is not ready while the broker is away, and moves on to the next node of the list': async (site) => {
      const [first, second] = [await site.proxy(site.amqpUrl), await site.proxy(site.amqpUrl)]
      const worker = await site.serve({ handlers: { note }, amqpUrl: `${first.url},${second.url}` })
      second.refuse()
      first.refuse()
      await eventually(() => !worker.ready)
      second.restore()
      expect((await (await site.caller()).json('note', { note: 'a' })).status).to.equal(200)
      await eventually(() => worker.ready)
    },

    'says why the connection ended, if that happens while it starts': async (site) => {
      const proxy = await site.proxy(site.amqpUrl)
      void proxy.cutOn('x-queue-type')
      const error = await site.serve({ handlers: { note }, amqpUrl: proxy.url }).catch((error) => error)
      expect(error).to.have.property('name', 'SetupError')
      expect(error.message).to.match(/broke off.*(ECONNRESET|Unexpected close)/)
    },

    'declares a quorum queue again that was deleted': deleted('quorum'),
    'declares a classic queue again that was deleted': deleted('classic'),

    'declares a durable quorum queue by default': async (site) => {
      await site.serve({ handlers: { note } })
      const refusal = await site.declare('classic', { 'x-delivery-limit': 2e9 }).catch((error) => error.message)
      expect(refusal).to.match(/'x-queue-type'.*current is.*'quorum'/)
    },

    'uses a queue with other arguments': existing({ arguments: { 'x-queue-type': 'classic', 'x-max-priority': 3 } }),
    'uses a queue that deletes itself without a consumer': existing({ autoDelete: true }),
    'uses a queue with a single active consumer': existing({
      arguments: { 'x-queue-type': 'quorum', 'x-single-active-consumer': true },
    }),

    'counts a reply whose queue is gone, and replays it to a resend': async (site) => {
      const worker = await site.serve({ handlers: { note } })
      let lost = 0
      worker.events.on('replyLost', () => lost++)
      const alice = await site.caller()
      await site.fill(alice, 'note', ['a'], { replyTo: `${site.queue}.gone` })
      await eventually(() => lost)
      expect((await alice.json('note', { note: 'a' }, { messageId: 'a' })).headers.replayed).to.equal(true)
      await worker.stop()
      expect([lost, await site.depth(), await site.parked()]).to.deep.equal([1, 0, []])
    },

    'parks the requests whose reply queue stays full, and answers others meanwhile': async (site) => {
      await site.serve({ handlers: { note }, oneWayAttempts: 3 })
      const { alice, name } = await fullQueue(site)
      const ids = numbered(40)
      await site.fill(alice, 'note', ids, { replyTo: name })
      expect((await alice.json('note', { note: 'other' })).status).to.equal(200)
      await eventually(
        async () => (await site.count(`reprise_data.parked WHERE cause = 'reply-refused'`)) === ids.length,
      )
      await site.expectOnce([...ids, 'other'])
    },

    'delivers the reply once its full queue has room': async (site) => {
      await site.serve({ handlers: { note }, oneWayAttempts: 10 })
      const { alice, name } = await fullQueue(site)
      await site.fill(alice, 'note', ['a'], { replyTo: name })
      await eventually(() => site.count('reprise_data.waiting'))
      await alice.channel.purgeQueue(name)
      const reply = await eventually(() => alice.channel.get(name, { noAck: true }))
      expect(reply.properties).to.deep.nested.include({ correlationId: 'a', 'headers.status': 200 })
      await site.expectOnce(['a'])
    },

    "parks a request whose replyTo names the worker's own queue, without running it": async (site) => {
      const worker = await site.serve({ handlers: { note } })
      await site.fill(await site.caller(), 'note', ['a'], { replyTo: site.queue })
      await eventually(() => site.count('reprise_data.parked'))
      await worker.stop()
      const [parked, ...others] = await site.parked()
      expect(parked.detail).to.include('replyTo')
      expect([others, await site.notes(), await site.depth()]).to.deep.equal([[], [], 0])
    },

    'lives with a direct reply-to address that leads nowhere': async (site) => {
      const worker = await site.serve({ handlers: { note } })
      const alice = await site.caller()
      const ends = ['.', '.x', '.x.y', '.g1h2AA==.AAAA', 'x']
      for (const end of ends) await site.fill(alice, 'note', [end], { replyTo: `amq.rabbitmq.reply-to${end}` })
      expect((await alice.json('note', { note: 'other' })).status).to.equal(200)
      await site.expectOnce([...ends, 'other'])
      await worker.stop()
      expect(await site.depth()).to.equal(0)
    },
  })
})
