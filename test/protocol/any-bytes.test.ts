import { expect } from 'chai'
import * as fc from 'fast-check'
import { lockHandlers } from '../../handlers/locks/index.js'
import { ticketHandlers } from '../../handlers/tickets/index.js'
import { codecFor, xml } from '../../src/codecs/index.js'
import { handler } from '../../src/index.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

const SEED = 20270104
const anyText = (maxLength) =>
  fc.string({
    unit: fc.oneof(
      fc.constantFrom(...'\0"\'\\{},<&\n'.split('')),
      fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
    ),
    maxLength,
  })

const SOUND = [
  '<request><general-lock id="7" doc-type="a" lock="true" timeout="1"/></request>',
  '<request><ticket-use ticket="x" scope="edit"/></request>',
  '{"id":7,"doc-type":"a","lock":true}',
]
const damaged = fc
  .tuple(fc.constantFrom(...SOUND), fc.nat(80), fc.nat(3), fc.uint8Array({ maxLength: 3 }))
  .map(([body, at, cut, bytes]) =>
    Buffer.concat([Buffer.from(body.slice(0, at)), bytes, Buffer.from(body.slice(at + cut))]),
  )
const headerValue = fc.oneof(
  anyText(10),
  fc.integer(),
  fc.double({ min: -1e15, max: 1e15, noNaN: true }),
  fc.boolean(),
  fc.uint8Array().map(Buffer.from),
  fc.array(anyText(3)),
  fc.constant({ a: null }),
)
const message = fc.record({
  body: fc.oneof(fc.constantFrom(...SOUND), damaged, fc.uint8Array().map(Buffer.from)),
  properties: fc.record(
    {
      messageId: anyText(60),
      type: fc.oneof(fc.constant('general-lock'), anyText(20)),
      contentType: fc.oneof(
        fc.constant('application/json'),
        anyText(8).map((text) => `text/xml; charset=${text}`),
      ),
      timestamp: fc.nat(),
      headers: fc.dictionary(
        fc.oneof(fc.constantFrom('on-behalf-of', 'ticket', 'traceparent'), anyText(5)),
        headerValue,
        { maxKeys: 2 },
      ),
    },
    { requiredKeys: [] },
  ),
})

describe('whatever a caller sends', () => {
  const site = useSite()
  let alice
  before(async () => {
    await site.serve({ handlers: { ...lockHandlers(), ...ticketHandlers(), echo: handler({ run: (input) => input }) } })
    alice = await site.caller('alice')
  })

  it('gets a well-formed reply, and never a 5xx', async () => {
    const messages = await fc.sample(message, { seed: SEED, numRuns: 1500 })
    const replies = await Promise.all(
      messages.map(({ body, properties }, index) => alice.xml(body, { ...properties, correlationId: `c${index}` })),
    )
    for (const { status, body, properties } of replies) {
      expect(status, body).to.be.within(200, 499)
      expect(codecFor(properties.contentType).decodeReply(body)).to.be.an('object')
    }
    expect(replies.map(({ status }) => status)).to.include.members([200, 400, 403, 404])
  })

  it('is committed or parked, if it is one-way', async () => {
    await site.sql('TRUNCATE reprise_data.replies')
    const messages = await fc.sample(message, { seed: SEED + 1, numRuns: 1000 })
    await Promise.all(
      messages.map(({ body, properties }, index) =>
        alice.send(body, { ...properties, messageId: `${index} ${properties.messageId}` }),
      ),
    )
    const ended =
      'SELECT (SELECT count(*) FROM reprise_data.replies) + (SELECT count(*) FROM reprise_data.parked) AS count'
    await until(async () => Number((await site.sql(ended))[0].count) === messages.length)
    expect(await site.sql(`SELECT detail FROM reprise_data.parked WHERE cause = 'failed'`)).to.be.empty
  })

  it('comes back as the same text, from the handler and from the stored reply', async () => {
    const texts = await fc.sample(anyText(40), { seed: SEED, numRuns: 300 })
    for (const replayed of [undefined, true]) {
      await Promise.all(
        texts.map(async (text, index) => {
          const reply = await alice.json('echo', { text }, { messageId: `json ${index}` })
          expect([reply.json.text, reply.headers.replayed]).to.deep.equal([text, replayed])
          const legal = text.replace(/[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, '')
          const { body } = await alice.xml(xml.encodeRequest('echo', { legal }), { messageId: `xml ${index}` })
          expect(xml.decodeReply(body)).to.deep.equal({ legal })
        }),
      )
    }
  })
})
