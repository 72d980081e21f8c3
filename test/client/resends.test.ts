import { expect } from 'chai'
import { until } from '../support/until.js'
import { failureOf, STORED, useScriptedWorker } from './scripted.js'

describe("a client's resends", () => {
  const worker = useScriptedWorker()
  const distinct = (name) => [...new Set(worker.received.map(({ properties }) => properties[name]))]

  it('repeat id and timestamp after silence, and a late reply to the first copy counts', async () => {
    const client = await worker.client({ resendAfterMs: 50 })
    const call = client.call('pay', 1, { firstSentAt: new Date(5000) })
    await worker.nth(3)
    worker.echo(worker.received[0])
    expect(await call).to.equal(1)
    expect(distinct('messageId')).to.have.length(1)
    expect(distinct('timestamp')).to.eql([5])
  })

  it('carry the time of the first send in a header, also in a later second', async () => {
    void failureOf((await worker.client({ resendAfterMs: 300 })).call('pay', 1))
    const { timestamp } = (await worker.nth(1)).properties
    await until(() => Date.now() / 1000 >= timestamp + 1)
    await worker.nth(worker.received.length + 1)
    expect([...new Set(worker.received.map(({ properties }) => properties.headers['sent-at']))]).to.eql([timestamp])
  })

  it('follow a 503', async () => {
    worker.onRequest = (message) =>
      worker.received.length < 3 ? worker.fail(message, 503, 'unavailable') : worker.echo(message)
    expect(await (await worker.client({ resendAfterMs: 600_000 })).call('pay', 1)).to.equal(1)
    expect(distinct('messageId')).to.have.length(1)
  })

  it('end at the deadline, with the id and the last 503', async () => {
    worker.onRequest = (message) => worker.fail(message, 503, 'unavailable')
    const error = await failureOf((await worker.client()).call('pay', 1, { timeoutMs: 700 }))
    expect(error).to.include({
      name: 'OutcomeUnknownError',
      code: 'timeout',
      status: 503,
      id: distinct('messageId')[0],
    })
    expect(error.firstSentAt).to.eql(new Date(distinct('timestamp')[0] * 1000))
  })

  it("prefer one copy's stored reply to another's error", async () => {
    const call = (await worker.client({ resendAfterMs: 400 })).call('pay', 1)
    worker.onRequest = (message) => {
      if (worker.received.length !== 2) return
      worker.fail(message, 404, 'unknown-operation')
      worker.answer(worker.received[0], 'paid', STORED)
    }
    expect(await call).to.equal('paid')
  })

  for (const [status, code, name] of [
    [500, 'internal', 'OutcomeUnknownError'],
    [404, 'unknown-operation', 'OutcomeUnknownError'],
    [422, 'id-reused', 'RejectedError'],
  ]) {
    it(`end in ${name} if one copy gets ${status} and another no answer`, async () => {
      const proxy = await worker.proxy()
      const silent = failureOf((await worker.client({ resendAfterMs: 200 })).call('pay', 1, { id: 'silent' }))
      const cut = failureOf((await worker.client({ amqpUrl: proxy.url })).call('pay', 1, { id: 'cut' }))
      const copies = (id) => worker.received.filter(({ properties }) => properties.messageId === id).length
      worker.onRequest = (message) => {
        if (copies(message.properties.messageId) > 1) worker.fail(message, status, code)
      }
      await until(() => copies('cut'))
      proxy.cut()
      for (const error of [await silent, await cut]) expect(error).to.include({ name, status, code })
    })
  }

  it('end in a rejection once every copy is answered', async () => {
    worker.onRequest = (message) => worker.fail(message, worker.received.length < 2 ? 503 : 400, 'no')
    expect(await failureOf((await worker.client()).call('pay', 1))).to.include({ name: 'RejectedError', status: 400 })
  })

  it('do not multiply a backlog, yet recover every lost request', async () => {
    const client = await worker.client({ resendAfterMs: 40 })
    const calls = Array.from({ length: 500 }, (_, index) => client.call('pay', index))
    await failureOf(client.call('pay', 'waits', { timeoutMs: 800 }))
    expect(worker.received.length).to.be.within(501, 515)
    worker.onRequest = worker.echo
    expect(await Promise.all(calls)).to.eql([...calls.keys()])
  })

  it('follow a reconnection, in the first order', async () => {
    const proxy = await worker.proxy()
    const client = await worker.client({ amqpUrl: proxy.url, resendAfterMs: 600_000 })
    const calls = ['a', 'b', 'c'].map((id) => client.call('pay', id, { id }))
    await worker.nth(3)
    worker.onRequest = worker.echo
    proxy.cut()
    expect(await Promise.all(calls)).to.eql(['a', 'b', 'c'])
    expect(worker.received.map(({ properties }) => properties.messageId).join('')).to.equal('abcabc')
  })

  it('repeat a one-way request whose connection was cut before the confirm', async () => {
    const proxy = await worker.proxy()
    const client = await worker.client({ amqpUrl: proxy.url })
    const cut = proxy.cutOn('the-note')
    await Promise.all([client.send('note', 'the-note', { id: 'n' }), cut])
    expect((await worker.nth(1)).properties.messageId).to.equal('n')
  })

  it('repeat a one-way request that a full queue turned away', async () => {
    const queue = `${worker.queue}.full`
    const limits = { 'x-max-length': 1, 'x-overflow': 'reject-publish' }
    await worker.channel.assertQueue(queue, { exclusive: true, arguments: limits })
    const client = await worker.client({ queue })
    await client.send('note', 1)
    expect(await failureOf(client.send('note', 2, { timeoutMs: 100 }))).to.include({ code: 'timeout' })
    const third = client.send('note', 3)
    await failureOf(client.send('note', 4, { timeoutMs: 50 }))
    await worker.channel.get(queue, { noAck: true })
    await third
    expect(String((await worker.channel.get(queue, { noAck: true })).content)).to.equal('3')
  })

  it('keep the deadline while the broker is away, and never send what timed out', async () => {
    worker.onRequest = worker.echo
    const proxy = await worker.proxy()
    const client = await worker.client({ amqpUrl: proxy.url })
    proxy.refuse()
    await failureOf(client.call('pay', 'first', { timeoutMs: 300 }))
    const error = await failureOf(client.call('pay', 'second', { timeoutMs: 100 }))
    expect(error).to.include({ code: 'timeout', firstSentAt: undefined })
    expect(error.message).to.include('Cannot reach RabbitMQ').and.include('It was not sent')
    proxy.restore()
    expect(await client.call('pay', 'third')).to.equal('third')
    expect(worker.received).to.have.length(1)
  })

  it('keep the deadline on a half-open connection, and replace it', async () => {
    worker.onRequest = worker.echo
    const proxy = await worker.proxy()
    const client = await worker.client({ amqpUrl: `${proxy.url}?heartbeat=1` })
    proxy.halfOpen()
    expect(await failureOf(client.send('pay', 1, { timeoutMs: 100 }))).to.include({ code: 'timeout' })
    expect(await client.call('pay', 2)).to.equal(2)
    await until(() => worker.received.length === 1)
  })
})
