import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { z } from 'zod'
import { requireTicket, ticketHandlers } from '../../handlers/tickets/index.js'
import { handler, Refusal } from '../../src/index.js'
import { gate, write } from '../support/ledger.js'
import { FORMS, raise, statuses, useApps } from './support.js'

describe('attempts at one request', () => {
  const { site, notes, open } = useApps()
  const fields = z.object({ cents: z.int(), lines: z.array(z.object({ count: z.int() })) })
  const SCHEMAS = { 'a schema': fields, 'an asynchronous schema': fields.refine(async () => true), none: undefined }
  const sent = { cents: 100, lines: [{ count: 1 }] }

  for (const [form, make] of Object.entries(FORMS)) {
    for (const [name, input] of Object.entries(SCHEMAS)) {
      it(`each see the input and the headers as they were sent (${form}, ${name})`, async () => {
        const seen: any[] = []
        const run = async (input, { db, request }) => {
          seen.push(structuredClone({ input, tag: request.headers.tag, user: request.user }))
          input.cents -= 10
          input.lines[0].count++
          request.headers.tag += '!'
          request.user = 99
          if (seen.length < 3) await raise(db, '55P03')
          return write(db, input.cents)
        }
        const app = await open({ pay: make(run, { input }) })
        await app.call('pay', sent, { id: `${form} ${name}`, headers: { tag: 'a' } })
        expect(await notes()).to.eql(['90'])
        expect(seen).to.eql(Array(3).fill({ input: sent, tag: 'a', user: 1 }))
        expect((await app.request('pay', sent, { id: `${form} ${name}` })).replayed).to.equal(true)
      })
    }
  }

  it('cost no second reading of the body unless there is a second', async () => {
    let readings = 0
    const app = await open({ pay: handler({ input: fields.refine(() => ++readings), run: () => 1 }) })
    await app.call('pay', sent)
    expect(readings).to.equal(1)
  })

  it('leave the input as it was sent for onFailure', async () => {
    const run = (input) => ((input.cents = 0), Promise.reject(new Refusal('no', 'No')))
    const onFailure = (_, { input, db }) => write(db, input.cents)
    await (await open({ pay: handler({ input: fields, run, onFailure }) })).request('pay', sent)
    expect(await notes()).to.eql(['100'])
  })

  it('reach onFailure even if the schema refuses the body by then', async () => {
    let readings = 0
    const input = fields.refine(() => ++readings === 1)
    const onFailure = ({ status }, { db }) => write(db, status)
    const app = await open({ pay: handler({ input, run: () => Promise.reject(new Error('No')), onFailure }) })
    expect((await app.request('pay', sent)).status).to.equal(500)
    expect(await notes()).to.eql(['500'])
  })

  it('all see what precheck made of the body, and hold no connection while the schema reads it', async () => {
    const seen: unknown[] = []
    const input = z.array(z.int()).refine(() => app.dataSource.query('SELECT'))
    const precheck = (body: any) => void body.reverse()
    const run = (ids, { db }) => seen.push(ids.join()) === 1 && raise(db, '40001')
    const app = await open({ pay: handler({ input, precheck, run }) }, { database: { poolSize: 1 } })
    await app.call('pay', [1, 2])
    expect(seen).to.eql(['2,1', '2,1'])
  })

  it('log no mistake for one that is given up, and goes on', async () => {
    const written = gate()
    const run = (slow, { db }) => slow && sleep(800).then(() => write(db, 'slow').finally(written.open))
    const app = await open({ work: handler({ run, shareTransaction: true }) }, { database: { poolSize: 2 } })
    expect(statuses(await app.all('work', [false, true]))).to.eql([200, 200])
    await written
    expect([await notes(), site.logs]).to.eql([['slow'], []])
  })

  it("leave the headers of a one-way request as they were sent, for the next attempt's sake", async () => {
    const seen: unknown[] = []
    const run = (_, { request }) => {
      seen.push(request.headers.deep.tag)
      request.headers.deep.tag = 'changed'
      if (seen.length === 1) throw new Error('Once')
      done.open()
    }
    const done = gate()
    await site.serve({ handlers: { work: handler({ run }) } })
    await (await site.caller()).sendJson('work', {}, { headers: { deep: { tag: 'sent' } } })
    await done
    expect(seen).to.eql(['sent', 'sent'])
  })

  describe('spend the ticket', () => {
    const steps = [requireTicket()]
    const issue = async (app) => (await app.call('ticket-issue', {})).ticket

    it('when the first lost its connection while it waited', async () => {
      const never = gate()
      site.defer(never.open)
      let runs = 0
      const run = async (_, { db }) => {
        if (runs++ > 0) return 'done'
        const [{ pid }] = await db.query('SELECT pg_backend_pid() AS pid')
        await site.sql('SELECT pg_terminate_backend($1)', [pid])
        return never
      }
      const app = await open({ ...ticketHandlers(), post: handler({ steps, run }) })
      const ticket = await issue(app)
      expect(await app.call('post', {}, { ticket })).to.equal('done')
      expect((await app.request('post', {}, { ticket })).status).to.equal(409)
    })

    it('when the first was too slow for its shared transaction', async () => {
      let slowRuns = 0
      const run = ({ slow }: any) => (slow && slowRuns++ === 0 ? sleep(900) : undefined)
      const handlers = { ...ticketHandlers(), post: handler({ steps, run, shareTransaction: true }) }
      const app = await open(handlers, { database: { poolSize: 2 } })
      const tickets = [await issue(app), await issue(app)]
      const post = () => Promise.all(tickets.map((ticket, slow) => app.request('post', { slow }, { ticket })))
      expect(statuses(await post())).to.eql([200, 200])
      expect(statuses(await post())).to.eql([409, 409])
    })
  })
})
