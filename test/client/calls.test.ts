import { execFileSync } from 'node:child_process'
import { getEventListeners } from 'node:events'
import { expect } from 'chai'
import { OutcomeUnknownError, RefusedError, RejectedError, ReplyExpiredError } from '../../src/client/index.js'
import { servers } from '../support/servers.js'
import { failureOf, STORED, useScriptedWorker } from './scripted.js'

describe('a client', () => {
  const worker = useScriptedWorker()

  it('sends a persistent request with its login, time, id and headers', async () => {
    worker.onRequest = worker.echo
    const client = await worker.client()
    const options = { id: 'č-1', ticket: 't', onBehalfOf: 7, headers: { tenant: 'x' } }
    expect(await client.call('pay', { cents: 5 }, options)).to.eql({ cents: 5 })
    const { properties } = worker.received[0]
    const userId = new URL(servers().amqpUrl).username
    expect(properties).to.include({ messageId: 'č-1', type: 'pay', userId, deliveryMode: 2 })
    expect(properties.timestamp).to.be.closeTo(Date.now() / 1000, 30)
    expect(properties.headers).to.eql({
      ticket: 't',
      'on-behalf-of': '7',
      tenant: 'x',
      'sent-at': properties.timestamp,
    })
  })

  it('uses renamed control headers', async () => {
    worker.onRequest = (message) => worker.answer(message, {}, { code: 409, again: true, ...STORED })
    const client = await worker.client({
      headerNames: { ticket: 'token', sentAt: 'since', status: 'code', replayed: 'again' },
    })
    expect(await client.callXml('<request/>', { ticket: 't', firstSentAt: new Date(5999) })).to.include({
      status: 409,
      replayed: true,
    })
    expect(worker.received[0].properties.headers).to.eql({ token: 't', since: 5 })
  })

  it('says so if the workers have other names for them', async () => {
    worker.onRequest = worker.echo
    const error = await failureOf((await worker.client({ headerNames: { status: 'code' } })).callXml('1'))
    expect(error).to.include({ name: 'OutcomeUnknownError', code: 'bad-reply' })
    expect(error.message).to.include('"code"').and.include('headerNames')
  })

  for (const [status, code, headers, kind] of [
    [409, 'no-funds', STORED, RefusedError],
    [400, 'too-young', STORED, RefusedError],
    [400, 'bad-request', {}, RejectedError],
    [422, 'id-reused', {}, RejectedError],
    [410, 'reply-expired', { 'original-status': 200 }, ReplyExpiredError],
    [500, 'internal', {}, OutcomeUnknownError],
  ] as const) {
    it(`throws ${kind.name} for ${status} ${code}`, async () => {
      worker.onRequest = (message) => worker.fail(message, status, code, headers)
      const error = await failureOf((await worker.client()).call('pay', {}, { id: 'a' }))
      expect(error)
        .to.be.instanceOf(kind)
        .and.include({ id: 'a', status, code, message: `It is ${code}` })
      expect(worker.received).to.have.length(1)
    })
  }

  it('keeps apart calls that share an id', async () => {
    const client = await worker.client()
    const calls = [client.call('a', 1, { id: 'same' }), client.call('b', 2, { id: 'same' })]
    await worker.nth(2)
    worker.received.toReversed().forEach(worker.echo)
    expect(await Promise.all(calls)).to.eql([1, 2])
  })

  it('says at once that a queue does not exist', async () => {
    const client = await worker.client({ queue: 'test.no-such-queue', timeoutMs: Infinity })
    for (const attempt of [() => client.call('pay', {}), () => client.send('pay', {})]) {
      const error = await failureOf(attempt())
      expect(error).to.be.instanceOf(RejectedError).and.include({ code: 'no-queue' })
      expect(error.message).to.include('test.no-such-queue')
    }
  })

  it('resolves a one-way request with its id', async () => {
    const id = await (await worker.client()).send('note', { a: 1 })
    const { properties } = await worker.nth(1)
    expect(properties).to.include({ messageId: id, replyTo: undefined, deliveryMode: 2 })
    expect(properties.headers).to.eql({ 'sent-at': properties.timestamp })
  })

  it('refuses what cannot be sent, and carries on', async () => {
    worker.onRequest = worker.echo
    const client = await worker.client()
    for (const id of ['', 'é'.repeat(128), 'a\0', '\ud800', 7]) {
      expect(await failureOf(client.call('pay', {}, { id }))).to.be.instanceOf(TypeError)
    }
    expect(await failureOf(client.call('pay', { cents: NaN }))).to.be.instanceOf(TypeError)
    expect(await failureOf(client.call('pay', {}, { headers: { resend: true } }))).to.be.instanceOf(TypeError)
    expect(await failureOf(client.call('pay', {}, { timeoutMs: NaN }))).to.be.instanceOf(RangeError)
    expect(await failureOf(client.call('pay', {}, { ticket: 'x'.repeat(70_000) }))).to.include({ code: 'bad-request' })
    expect(await client.call('pay', 1)).to.equal(1)
    expect(worker.received).to.have.length(1)
  })

  it('stops waiting on a signal, with one listener for many calls', async () => {
    const client = await worker.client()
    const controller = new AbortController()
    const { signal } = controller
    const calls = Array.from({ length: 50 }, () => failureOf(client.call('pay', {}, { signal })))
    expect(getEventListeners(signal, 'abort')).to.have.length(1)
    controller.abort()
    for (const error of await Promise.all(calls)) expect(error).to.include({ code: 'aborted', cause: signal.reason })
    expect(getEventListeners(signal, 'abort')).to.eql([])
    expect(await failureOf(client.call('pay', {}, { signal }))).to.include({ code: 'aborted', firstSentAt: undefined })
  })

  it('fails open and later calls when it is closed', async () => {
    const client = await worker.client()
    const open = failureOf(client.call('pay', {}))
    await client.close()
    expect(await open).to.include({ name: 'OutcomeUnknownError', code: 'closed' })
    expect(await failureOf(client.call('pay', {}))).to.include({ code: 'closed' })
  })

  it('holds 10,000 calls in flight on one connection', async () => {
    const proxy = await worker.proxy()
    const client = await worker.client({ amqpUrl: proxy.url, resendAfterMs: 60_000 })
    const numbers = Array.from({ length: 10_000 }, (_, index) => index)
    const before = process.memoryUsage().heapUsed
    const calls = numbers.map((number) => client.call('pay', number))
    expect(process.memoryUsage().heapUsed - before).to.be.below(60e6)
    await worker.nth(10_000)
    expect(proxy.connections).to.equal(1)
    worker.received.forEach(worker.echo)
    expect(await Promise.all(calls)).to.eql(numbers)
  })

  it('loads neither TypeORM nor pg, and nor does the send command', () => {
    const script = `await import('./src/client/index.ts'); await import('./src/cli/send.ts')
      console.log(Object.keys((await import('node:module')).createRequire(import.meta.url).cache).join())`
    const loaded = String(execFileSync(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]))
    expect(loaded).to.include('/amqplib/')
    expect(loaded).not.to.match(/node_modules\/(typeorm|pg|pino)\//)
  })
})
