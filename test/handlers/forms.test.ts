import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { expect } from 'chai'
import pg from 'pg'
import { DataSource, EntitySchema } from 'typeorm'
import * as v from 'valibot'
import { z } from 'zod'
import { handler, Refusal } from '../../src/index.js'
import { noteInput, runNote } from '../support/ledger.js'
import { FORMS, named, statuses, transactionOf, useApps } from './support.js'

const Account = new EntitySchema<{ id: string; cents: number }>({
  name: 'account',
  columns: { id: { type: 'text', primary: true }, cents: { type: 'integer' } },
})

const deposit = handler({
  input: z.strictObject({ account: z.string(), cents: z.int().positive() }),
  async run({ account, cents }, { db, publish }) {
    const { affected } = await db.increment(Account, { id: account }, 'cents', cents)
    if (!affected) throw new Refusal('unknown-account', `No account ${account}`)
    publish('ledger', 'deposited', { account, cents })
    return { deposited: cents }
  },
})

const ORDERS = {
  zod: z.object({ to: z.object({ zip: z.string(), gift: z.boolean() }), line: z.array(z.object({ count: z.int() })) }),
  valibot: toStandardJsonSchema(
    v.object({
      to: v.object({ zip: v.string(), gift: v.boolean() }),
      line: v.array(v.object({ count: v.number() })),
    }),
  ),
}

describe('the forms of a handler', () => {
  const { site, notes, open } = useApps()

  it('serves XML and JSON callers with one handler', async () => {
    await site.sql(`CREATE TABLE account (id text PRIMARY KEY, cents int); INSERT INTO account VALUES ('007', 0)`)
    await site.serve({ handlers: { deposit }, database: { entities: [Account] } })
    const alice = await site.caller()
    const xml = (attributes) => alice.xml(`<request><deposit ${attributes}/></request>`)
    expect((await xml('account="007" cents="5"')).body).to.equal('<response><deposit deposited="5"/></response>')
    expect((await alice.json('deposit', { account: '007', cents: 2 })).json).to.eql({ deposited: 2 })
    expect((await xml('account="7" cents="5"')).body).to.include('code="unknown-account" descr="No account 7"')
    const invalid = await xml('account="007" cents="-5"')
    expect([invalid.status, invalid.body.includes('cents')]).to.eql([400, true])
    expect(await site.sql('SELECT cents FROM account')).to.eql([{ cents: 7 }])
  })

  for (const [form, make] of Object.entries(FORMS)) {
    for (const [library, input] of Object.entries(ORDERS)) {
      it(`${form}: reads nested elements and a list of one, guided by ${library}`, async () => {
        const app = await open({ order: make((order) => ({ seen: JSON.stringify(order) }), { input }) })
        const order = { to: { zip: '01234', gift: true }, line: [{ count: 2 }] }
        const xml = '<request><order><to zip="01234"><gift>true</gift></to><line count="2"/></order></request>'
        expect(JSON.parse((await app.callXml(xml)).fields().seen)).to.eql(order)
        expect(JSON.parse((await app.call('order', order)).seen)).to.eql(order)
        const invalid = await app.request('order', { ...order, line: [{ count: '2' }] })
        expect(invalid.status).to.equal(400)
        expect(invalid.body).to.match(/line.*0.*count/)
      })
    }

    it(`${form}: stores a refusal without its writes, and nothing of a throw`, async () => {
      let runs = 0
      const app = await open({
        note: make((input, context) => (runs++, runNote(input, context)), { input: noteInput }),
      })
      const ends = ['return', 'refuse', 'return', 'throw', 'return']
      const replies = await app.all(
        'note',
        ends.map((end, n) => ({ note: `n${n}`, end })),
      )
      expect(statuses(replies)).to.eql([200, 409, 200, 500, 200])
      expect(replies[3].body).not.to.include('secret')
      runs = 0
      const again = await Promise.all(replies.map((reply) => app.resend(reply)))
      expect(again.map(({ body }) => body)).to.eql(replies.map(({ body }) => body))
      expect(again.map(({ replayed }) => replayed)).to.eql([true, true, true, false, true])
      expect(runs).to.equal(1)
      expect(await notes()).to.have.members(['n0', 'n2', 'n4'])
    })

    it(`${form}: works on a pool that does not pipeline and parses types its own way`, async () => {
      const types = { getTypeParser: (oid) => (oid === 25 ? pg.types.getTypeParser(oid) : (text) => ({ text })) }
      const dataSource = new DataSource({ type: 'postgres', url: site.databaseUrl, poolSize: 3, extra: { types } })
      const app = await open({ note: make(runNote, { input: noteInput, rights: ['r_note'] }) }, { dataSource })
      await app.grant(1, 'r_note')
      const replies = await app.all('note', [...named('a', 'b'), { note: 'c', end: 'refuse' }])
      expect(statuses(replies)).to.eql([200, 200, 409])
      expect(replies[0].fields().n).to.have.keys('text')
      expect(await app.resend(replies[0])).to.include({ body: replies[0].body, replayed: true })
      expect(await notes()).to.have.members(['a', 'b'])
    })
  }

  it('gives each request of `run` a transaction of its own, and shares one in the other forms', async () => {
    const run = (_, { db }) => transactionOf(db)
    const app = await open(Object.fromEntries(Object.entries(FORMS).map(([form, make]) => [form, make(run)])))
    const count = async (form) => new Set((await app.all(form, Array(20).fill({}))).map(({ body }) => body)).size
    expect(await count('run')).to.equal(20)
    expect(await count('shareTransaction')).to.be.below(20)
    expect(await count('runMany')).to.equal(1)
  })

  it('takes a Refusal from runMany in the place of a result', async () => {
    const sizes: number[] = []
    const even = handler({
      input: z.int(),
      runMany(requests) {
        sizes.push(requests.length)
        return requests.map(({ input }) => (input % 2 ? new Refusal('odd', 'Odd', { status: 422 }) : input))
      },
    })
    const app = await open({ even })
    const replies = await app.all('even', [2, 3, 4])
    expect([statuses(replies), sizes]).to.eql([[200, 422, 200], [3]])
    expect((await app.resend(replies[1])).replayed).to.equal(true)
  })

  it('refuses a definition that makes no sense', () => {
    const run = () => {}
    const wrong = [
      [{}, 'either run or runMany'],
      [{ run, runMany: run }, 'either run or runMany'],
      [{ runMany: run, shareTransaction: true }, 'goes with run'],
      [{ run, input: {} }, 'Standard Schema'],
      [{ run, timeoutMs: 0 }, 'timeoutMs'],
      [{ run, rights: 'r_admin' }, 'rights'],
      [{ run, right: ['r_admin'] }, 'no option "right"'],
      [{ run, isolation: 'serializable; COMMIT' }, 'isolation'],
    ] as any
    for (const [definition, message] of wrong) expect(() => handler(definition)).to.throw(TypeError, message)
  })
})
