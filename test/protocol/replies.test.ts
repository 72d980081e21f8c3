import { expect } from 'chai'
import { z } from 'zod'
import { handler } from '../../src/index.js'
import { note, useLedger, write } from '../support/ledger.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('requests and replies', () => {
  const site = useSite()
  const ledger = useLedger(site)
  let alice
  let reads = 0
  const handlers = {
    note,
    echo: handler({ run: (input) => input }),
    count: handler({ readOnly: true, run: () => ({ reads: ++reads }) }),
    scribble: handler({ readOnly: true, run: (_, { db }) => write(db, 'scribbled') }),
    halve: handler({ input: z.object({ n: z.number() }), run: ({ n }) => n / 2 }),
    picky: handler({
      input: z.object({ word: z.string().refine(async (word) => word === 'please') }),
      run: () => ({}),
    }),
  }
  before(async () => {
    await site.serve({ handlers, maxBodyBytes: 10_000, maxDepth: 8 })
    alice = await site.caller('alice')
  })

  it('sends a persistent reply in the format of the request, without a userId', async () => {
    const xml = await alice.xml('<request><echo text="žluť"/></request>', { messageId: 'm1' })
    expect(xml.body).to.equal('<response><echo text="žluť"/></response>')
    expect(xml.properties).to.include({ contentType: 'application/xml', deliveryMode: 2, correlationId: 'm1' })
    expect(xml.properties.userId).to.be.undefined
    const json = await alice.json('echo', { text: 'žluť' }, { correlationId: 'c1' })
    expect(json.json).to.deep.equal({ text: 'žluť' })
    expect(json.properties).to.include({ contentType: 'application/json', correlationId: 'c1' })
  })

  it('reads JSON by its content type, and all else as XML', async () => {
    for (const contentType of ['APPLICATION/Json; charset=utf-8', 'application/vnd.bank+json']) {
      expect((await alice.json('echo', { a: 1 }, { contentType })).json).to.deep.equal({ a: 1 })
    }
    for (const contentType of [undefined, 'text/plain', 'application/jsonp']) {
      expect((await alice.xml('<request><echo/></request>', { contentType, type: 'other' })).status).to.equal(200)
    }
  })

  it('replies to the replyTo of the copy just received, which may be direct reply-to', async () => {
    const first = await alice.json('note', { note: 'a' }, { messageId: 'm2' })
    const { channel } = await site.caller('alice')
    const bodies: string[] = []
    await channel.consume('amq.rabbitmq.reply-to', ({ content }) => bodies.push(content.toString()), { noAck: true })
    const properties = { messageId: 'm2', userId: 'alice', type: 'note', contentType: 'application/json' }
    channel.sendToQueue(site.queue, Buffer.from('{"note":"a"}'), { ...properties, replyTo: 'amq.rabbitmq.reply-to' })
    expect(await until(() => bodies[0])).to.equal(first.body)
  })

  it('takes requests through any binding', async () => {
    await alice.channel.bindQueue(site.queue, 'amq.topic', `${site.queue}.#`)
    const body = Buffer.from('<request><note note="bound"/></request>')
    alice.channel.publish('amq.topic', `${site.queue}.x`, body, { messageId: 'm3', userId: 'alice' })
    await until(async () => (await ledger.notes()).includes('bound'))
  })

  it('runs a read-only operation every time, with or without an id, and stores nothing', async () => {
    const ids = [undefined, 'r', 'r']
    for (const [index, messageId] of ids.entries()) {
      const { json, headers } = await alice.json('count', {}, { messageId })
      expect([json, headers]).to.deep.equal([{ reads: index + 1 }, { status: 200 }])
    }
    expect(await site.sql(`SELECT FROM reprise_data.replies WHERE operation = 'count'`)).to.be.empty
    expect((await alice.json('scribble')).status).to.equal(500)
  })

  const json = { contentType: 'application/json', type: 'note' }
  const good = '<request><note note="a"/></request>'
  const mistakes: [string, any, object, number, string, RegExp][] = [
    ['no messageId', good, { messageId: undefined }, 400, 'bad-request', /messageId/],
    ['an empty messageId', good, { messageId: '' }, 400, 'bad-request', /messageId/],
    ['NUL in the id', good, { messageId: 'a\0b' }, 400, 'bad-request', /NUL/],
    ['an id that is not UTF-8', good, { messageId: 'a\uFFFD', expectEcho: '' }, 400, 'bad-request', /UTF-8/],
    ['a resend without the first id', good, { headers: { resend: true } }, 400, 'bad-request', /correlationId/],
    ['no userId', good, { userId: undefined }, 401, 'unauthenticated', /userId/],
    ['an empty body', '', {}, 400, 'bad-request', /expected an element/],
    ['an unclosed tag', '<request>\n<note note="a"></request>', {}, 400, 'bad-request', /line 2/],
    ['a DOCTYPE', `<!DOCTYPE request>${good}`, {}, 400, 'bad-request', /DOCTYPE/],
    ['two operations', '<request><note/><echo/></request>', {}, 400, 'bad-request', /one/],
    ['broken JSON', '{"note": ', json, 400, 'bad-request', /JSON/],
    ['JSON without a type', '{}', { ...json, type: undefined }, 400, 'bad-request', /type property/],
    ['an inexact number', '{"n":9007199254740993}', { ...json, type: 'halve' }, 400, 'bad-request', /9007199254740993/],
    ['invalid input', '{"note":5}', json, 400, 'bad-request', /note: .*string/],
    [
      'input that an asynchronous schema rejects',
      '<request><picky word="now"/></request>',
      {},
      400,
      'bad-request',
      /word/,
    ],
    ['an unknown operation', '<request><nope/></request>', {}, 404, 'unknown-operation', /nope/],
    ['an operation named like a property', '{}', { ...json, type: 'constructor' }, 404, 'unknown-operation', /constr/],
    ['an endless name', `<request><${'n'.repeat(5000)}/></request>`, {}, 404, 'unknown-operation', /nnn/],
    ['a large body', `<request><note note="${'a'.repeat(10_000)}"/></request>`, {}, 413, 'too-large', /10000/],
    ['deep nesting', `${'['.repeat(20)}${']'.repeat(20)}`, json, 413, 'too-large', /8/],
  ]
  for (const [what, body, properties, status, code, cause] of mistakes) {
    it(`answers ${what} with ${status}, stores nothing and lives on`, async () => {
      const stored = () => site.sql('SELECT count(*) FROM reprise_data.replies')
      const before = await stored()
      const reply = await alice.xml(body, properties)
      expect(reply.headers).to.deep.equal({ status })
      expect(reply.body).to.include(`"${code}"`).and.match(cause)
      expect(await stored()).to.deep.equal(before)
      expect((await alice.xml(good)).status).to.equal(200)
    })
  }
})
