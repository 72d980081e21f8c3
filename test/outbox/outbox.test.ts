import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { redriveParked } from '../../src/admin/parked.js'
import { gate, useLedger } from '../support/ledger.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { handlers, listen, parked, unsent } from './support.js'

describe('the outbox', () => {
  const site = useSite()
  const { notes } = useLedger(site)
  let alice, inbox
  beforeEach(async () => {
    await site.sql('TRUNCATE reprise_data.outbox')
    ;[alice, inbox] = await Promise.all([site.caller(), listen(site)])
  })
  const announce = (messages, properties?) => alice.json('announce', { messages }, properties)
  const drained = (count) => until(async () => inbox.received.length >= count && (await unsent(site)) === 0)

  it('sends persistent messages, in order, as JSON or as they are', async () => {
    await site.serve({ handlers })
    await inbox.channel.bindQueue(inbox.queue, 'amq.direct', inbox.queue)
    await announce([
      ['amq.direct', inbox.queue, { text: 'žluť\0' }],
      ['', inbox.queue, '<a/>', { contentType: 'application/xml', type: 'a', headers: { n: 1 } }],
      ['', inbox.queue, '', { contentType: 'text/plain' }],
      ['', inbox.queue, 'text'],
    ])
    await drained(4)
    expect(inbox.texts()).to.eql(['{"text":"žluť\\u0000"}', '<a/>', '', '"text"'])
    const [json, xml] = inbox.received.map(({ properties }) => properties)
    expect(json).to.include({ contentType: 'application/json', type: inbox.queue, deliveryMode: 2 })
    expect(xml).to.deep.include({
      contentType: 'application/xml',
      type: 'a',
      headers: { n: 1, 'sent-at': xml.timestamp },
    })
  })

  it('sends nothing before the commit, after a rollback or on a replay', async () => {
    const [published, proceed] = [gate(), gate()]
    const slow = handler({ run: (_, { publish }) => (publish('', inbox.queue, 'slow'), published.open(), proceed) })
    await site.serve({ handlers: { ...handlers, slow } })
    const waiting = alice.json('slow')
    await published
    for (const end of ['refuse', 'throw']) await alice.json('announce', { messages: [['', inbox.queue, end]], end })
    for (const _ of [1, 2]) await announce([['', inbox.queue, 'once']], { messageId: 'twice' })
    await drained(1)
    expect(inbox.texts()).to.eql(['"once"'])
    proceed.open()
    await waiting
    await drained(2)
    expect(inbox.texts()).to.eql(['"once"', '"slow"'])
  })

  it("derives each messageId from the request's key", async () => {
    await site.serve({ handlers })
    const messages = [1, 2].map((n) => ['', inbox.queue, n])
    await announce(messages, { messageId: 'a' })
    await announce(messages, { messageId: 'b' })
    await (await site.caller('bob')).json('announce', { messages }, { messageId: 'a' })
    // As after the restore of a backup, the first request runs again.
    await site.sql('TRUNCATE reprise_data.replies')
    await announce(messages, { messageId: 'a' })
    await drained(8)
    const ids = inbox.received.map(({ properties }) => properties.messageId)
    expect(new Set(ids).size).to.equal(6)
    expect(ids.slice(6)).to.eql(ids.slice(0, 2))
  })

  it('fails the request for a message that could never be sent', async () => {
    await site.serve({ handlers })
    const wrong = [
      ['', 'x'.repeat(256), 1],
      [null, 'q', 1],
      ['', 'q', 1, { headers: { CC: 'other' } }],
      ['', 'q', 1, { headers: { big: 'x'.repeat(70_000) } }],
    ]
    for (const message of wrong) expect((await announce([message])).status).to.equal(500)
    expect([await notes(), await unsent(site)]).to.eql([[], 0])
  })

  it('parks an unroutable message, sends the others, and sends it after a redrive', async () => {
    await site.serve({ handlers })
    await announce([
      ['amq.direct', inbox.queue, 'unbound'],
      ['', inbox.queue, 'fine'],
    ])
    await drained(1)
    expect((await parked(site)).map(({ cause, exchange }) => [cause, exchange])).to.eql([['unroutable', 'amq.direct']])
    await inbox.channel.bindQueue(inbox.queue, 'amq.direct', inbox.queue)
    await redriveParked(site.sql, {})
    await drained(2)
    expect(inbox.texts()).to.eql(['"fine"', '"unbound"'])
  })

  it('parks the messages for a missing or a forbidden exchange, and no others', async () => {
    await site.serve({ handlers })
    const internal = `${inbox.queue}.internal`
    await inbox.channel.assertExchange(internal, 'fanout', { internal: true })
    site.defer(() => inbox.channel.deleteExchange(internal))
    const exchangeOf = (n) => (n === 51 ? internal : n % 2 ? `${inbox.queue}.missing` : '')
    const reply = await announce(Array.from({ length: 200 }, (_, n) => [exchangeOf(n), inbox.queue, n]))
    expect(reply.status).to.equal(200)
    await until(async () => new Set(inbox.texts()).size === 100 && (await unsent(site)) === 0)
    const rows = await parked(site)
    const missing = rows.filter(({ cause }) => cause === 'unroutable')
    expect([rows.length, missing.length]).to.eql([100, 99])
    expect(missing[0].detail).to.include(`no exchange '${inbox.queue}.missing'`)
    expect(rows.find(({ cause }) => cause === 'undeliverable').exchange).to.equal(internal)
  })

  it('keeps a message that a full queue refuses, sends the others, and parks it in the end', async () => {
    await site.serve({ handlers })
    const full = site.newQueue()
    await inbox.channel.assertQueue(full, { arguments: { 'x-max-length': 1, 'x-overflow': 'reject-publish' } })
    await announce([...[1, 2, 3].map((n) => ['', full, n]), ['', inbox.queue, 'fine']])
    await until(async () => inbox.received.length === 1 && (await unsent(site)) === 2)
    await inbox.channel.purgeQueue(full)
    await until(async () => (await unsent(site)) === 1)
    await site.sql('UPDATE reprise_data.outbox SET attempts = 100 WHERE sent_at IS NULL')
    await drained(1)
    expect((await parked(site)).map(({ cause, queue }) => [cause, queue])).to.eql([['undeliverable', full]])
  })

  it('lets two workers share a backlog without sending anything twice', async () => {
    await Promise.all([site.serve({ handlers }), site.serve({ handlers })])
    const messages = (n) => Array.from({ length: 50 }, (_, m) => ['', inbox.queue, `${n}.${m}`])
    await Promise.all(Array.from({ length: 30 }, (_, n) => announce(messages(n))))
    await drained(1500)
    expect([inbox.received.length, new Set(inbox.texts()).size]).to.eql([1500, 1500])
  })
})
