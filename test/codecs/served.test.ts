import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'chai'
import { z } from 'zod'
import { lockHandlers } from '../../handlers/locks/index.js'
import { handler } from '../../src/index.js'
import { journalLine } from '../../src/worker/journal-line.js'
import { checkPaths } from '../replay/checking.js'
import { useSite } from '../support/site.js'
import { decodeJson } from './support.js'

const input = z.object({ id: z.string(), price: z.number(), lines: z.array(z.object({ sku: z.string() })) })
const handlers = { ...lockHandlers(), order: handler({ input, run: (order) => ({ seen: JSON.stringify(order) }) }) }
const LONG = '{"id":9223372036854775807,"price":24.989999999999998,"lines":[],"trace":18446744073709551615}'

describe('bodies, as a worker answers them', () => {
  const site = useSite()
  let alice
  beforeEach(async () => {
    await site.serve({ handlers })
    alice = await site.caller()
  })

  it('reads a wrapped list, and refuses a misspelt one', async () => {
    const order = (lines) => alice.xml(`<request><order id="1" price="2">${lines}</order></request>`)
    expect((await order('<lines><line sku="a"/><line sku="b"/></lines>')).body.match(/sku/g)).to.have.length(2)
    const misspelt = await order('<line sku="a"/>')
    expect(misspelt.status).to.equal(400)
    expect(misspelt.body).to.include('Invalid input. lines is missing, and the name line is unknown')
  })

  it('refuses a body that it would have to guess at, unless its reply is stored', async () => {
    const order = (nil, properties) =>
      alice.xml(`<request><order id="ž" price="2"><lines xsi:nil="${nil}"/></order></request>`, properties)
    const unknown = { contentType: 'text/xml; charset=cp852' }
    const refused = [await order('yes', {}), await order('false', unknown)]
    expect(refused.map(({ status }) => status)).to.eql([400, 400])
    expect(refused[0].body).to.include('xsi:nil must be true or false')
    expect(refused[1].body).to.include('cp852 is not known')
    // These have the same fingerprint, as a request that 0.1.0 answered has with its resend.
    await order('false', { messageId: 'first' })
    expect((await order('yes', { messageId: 'first', ...unknown })).headers).to.include({ status: 200, replayed: true })
  })

  it('gives a handler every digit of a 64-bit integer', async () => {
    const send = (type, body) => alice.xml(body, { type, contentType: 'application/json' })
    const { json } = await send('order', LONG)
    expect(JSON.parse(json.seen)).to.eql({ id: '9223372036854775807', price: 24.99, lines: [] })
    const lock = await send('general-lock', '{"id":9223372036854775807,"lock":true}')
    expect(lock.json).to.include({ id: '9223372036854775807', status: 'ok' })
  })
})

describe('long numbers in a replay', () => {
  async function check(line, rules = {}) {
    const dir = mkdtempSync(join(tmpdir(), 'reprise-numbers-'))
    try {
      writeFileSync(join(dir, 'in.jsonl'), line)
      return await checkPaths([dir], { handlers, ...rules })
    } finally {
      rmSync(dir, { recursive: true })
    }
  }

  it('go on as they are written', async () => {
    const { lines } = await check(`{"input": ${LONG} ,"operation":"order","id":9007199254740993}`)
    expect(lines.map(({ id, content }) => [id, content.toString()])).to.eql([['9007199254740993', LONG]])
  })

  it('break a line where the schema expects a number', async () => {
    const { warnings } = await check('{"operation":"order","input":{"id":"a","price":9007199254740993,"lines":[]}}')
    expect(warnings[0]).to.include('"price": The number 9007199254740993 cannot be held exactly')
  })

  it('come back from a journal with their fingerprint', async () => {
    const message = { content: Buffer.from(LONG), properties: { contentType: 'application/json' } }
    const facts = { id: 'a', operation: 'order', login: 'alice', sender: 5, user: 5, ticket: undefined, status: 200 }
    const line = journalLine({ ...facts, message, processedAt: '2027-01-01T00:00:00.000001Z' })
    const [{ content, recorded }] = (await check(line, { direct: true, batch: undefined })).lines
    expect([content.toString(), recorded.fingerprint]).to.eql([LONG, decodeJson(LONG).fingerprint])
  })
})
