import { expect } from 'chai'
import { connect, jsonRequest } from '../../src/client/index.js'
import { servers } from '../support/servers.js'
import { failureOf, useScriptedWorker } from './scripted.js'

describe("a client's options", () => {
  const worker = useScriptedWorker()
  const refused = async (promise, words) => {
    const error = await failureOf(promise)
    expect(error).to.be.instanceOf(TypeError)
    expect(error.message).to.include(words)
  }
  /** Nothing has left before the call that this makes. */
  const expectNothingSent = async (client) => {
    await client.call('pay', 1)
    expect(worker.received).to.have.length(1)
  }
  beforeEach(() => (worker.onRequest = worker.echo))

  it('must be known to connect, and well formed', async () => {
    for (const [options, words] of [
      [{ url: 'amqp://x' }, 'no option "url"'],
      [{ queues: ['a'] }, 'no option "queues"'],
      [{ queue: '' }, 'queue must be text'],
      [{ queue: ['a'] }, 'queue must be text'],
      [{ amqpUrl: [] }, 'amqpUrl must be'],
      [{ amqpLogin: 7 }, 'amqpLogin must be'],
      [{ amqpTls: true }, 'amqpTls must be'],
    ]) {
      await refused(worker.client(options), words)
    }
    await refused(connect(servers().amqpUrl as never), 'must be an object')
  })

  it('must not promise what the URL does not do', async () => {
    const { amqpUrl } = servers()
    for (const [options, words] of [
      [{ amqpTls: { ca: 'x' } }, 'amqp:// does not use TLS'],
      [{ amqpUrl: `${amqpUrl}?heartbeat=10s` }, 'whole number of seconds'],
      [{ amqpUrl: 'amqp://a:b@127.0.0.1,127.0.0.1' }, 'a whole URL for each'],
    ]) {
      expect((await failureOf(worker.client(options))).message).to.include(words)
    }
  })

  it('must be known to every kind of call', async () => {
    const client = await worker.client()
    const options = { messageId: 'mine' }
    const raw = jsonRequest('pay', 1)
    await refused(client.call('pay', 1, options), 'no option "messageId"')
    await refused(client.send('pay', 1, options), 'no option "messageId"')
    await refused(client.callXml('<request/>', options), 'no option "messageId"')
    await refused(client.call('pay', 1, 'mine'), 'must be an object')
    for (const method of ['request', 'sendRaw']) {
      await refused(client[method](raw, options), 'no option "messageId"')
      await refused(client[method]({ ...raw, ...options }), 'no option "messageId"')
      await refused(client[method]({ ...raw, content: '1' }), 'needs a Buffer')
      await refused(client[method]({ content: raw.content }), 'contentType')
    }
    await refused(client.call(undefined, 1), "An operation's name")
    await refused(client.callXml('<request a="\ud800"/>'), 'valid Unicode')
    await expectNothingSent(client)
  })

  const cycle = {}
  const bad = {
    onBehalfOf: ['7', null, -1, 1.5, NaN, 1e15],
    firstSentAt: [0, null, '2027-01-01', new Date(NaN), new Date(-1000)],
    ticket: [7, null, { ticket: 't' }, '\ud800'],
    signal: [null, new AbortController()],
    headers: ['a=b', null, ['a'], new Map([['a', 'b']])],
  }
  for (const [name, values] of Object.entries(bad)) {
    it(`refuse a value of ${name} that would be dropped or changed`, async () => {
      const client = await worker.client()
      for (const value of values) await refused(client.call('pay', 1, { [name]: value }), `${name} must be`)
      await expectNothingSent(client)
    })
  }

  it('refuse headers that cannot travel, that route, or that Reprise sets', async () => {
    const client = await worker.client({ headerNames: { sentAt: 'x-first' } })
    for (const at of [new Date(), NaN, 1n, () => 1, '\ud800', [new Date()], Object.assign(cycle, { cycle })]) {
      await refused(client.call('pay', 1, { headers: { at } }), 'header "at"')
    }
    for (const name of ['resend', 'x-first', 'ticket', 'on-behalf-of', 'CC', 'BCC']) {
      await refused(client.call('pay', 1, { ticket: 't', onBehalfOf: 7, headers: { [name]: '1' } }), name)
    }
    await refused(client.call('pay', 1, { headers: { ['n'.repeat(256)]: 1 } }), '255 bytes')
    await expectNothingSent(client)
  })

  it('let every other header through as it is', async () => {
    const headers = {
      ticket: 't',
      status: 1.5,
      long: 2 ** 40,
      big: 'x'.repeat(20_000),
      raw: Buffer.from([255]),
      deep: { list: [1, null, true] },
    }
    await (await worker.client()).call('pay', 1, { headers: { ...headers, absent: undefined } })
    expect(worker.received[0].properties.headers).to.deep.include(headers).and.not.have.property('absent')
  })

  it('send an integer in a header as 32 bits, however small', async () => {
    const proxy = await worker.proxy()
    const client = await worker.client({ amqpUrl: proxy.url })
    let seen = false
    // In a field table, I marks a signed integer of 32 bits.
    void proxy.cutOn(Buffer.from('linesI\0\0\0\x05')).then(() => (seen = true))
    await client.call('pay', 1, { headers: { lines: 5 } })
    expect(seen).to.equal(true)
  })

  it('must be known to withLock, and well formed', async () => {
    const client = await worker.client()
    const work = () => expect.fail('The work must not start')
    await refused(client.withLock(1, { 'doc-type': 'a' }, work), 'no option "doc-type"')
    for (const [name, value] of Object.entries({ docType: 7, leaseMs: '500', waitMs: null, onBehalfOf: '7' })) {
      await refused(client.withLock(1, { [name]: value }, work), `${name} must be`)
    }
    await refused(client.withLock([1], {}, work), "A lock's id")
    await refused(client.withLock(1, work), 'an id, options and a function')
    await expectNothingSent(client)
  })
})
