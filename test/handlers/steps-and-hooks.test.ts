import { expect } from 'chai'
import { handler, Refusal } from '../../src/index.js'
import { note, noteInput, runNote, write } from '../support/ledger.js'
import { errorOf, FORMS, named, statuses, useApps } from './support.js'

const around =
  (name) =>
  async ({ db }, next) => {
    await write(db, `${name} before`)
    const result = await next()
    await write(db, `${name} after`)
    return result
  }

describe('steps and the failure hook', () => {
  const { site, notes, open } = useApps()
  const noteWith = (...steps) => handler({ input: noteInput, run: runNote, steps })

  it("runs the app's steps around the operation's, and none on a replay", async () => {
    const app = await open({ one: noteWith(around('own')), other: note }, { steps: [around('app')] })
    await app.resend(await app.request('one', { note: 'a' }))
    await app.call('other', { note: 'b' })
    expect((await notes()).join()).to.equal('app before,own before,a,own after,app after,app before,b,app after')
  })

  for (const [form, make] of Object.entries(FORMS)) {
    it(`lets a step's writes and messages stand or fall with its request (${form})`, async () => {
      const step = async ({ db, input, publish }, next) => {
        await write(db, `step ${input.note}`)
        publish('', input.note, {})
        return next()
      }
      const app = await open({ note: make(runNote, { input: noteInput, steps: [step] }) })
      await site.sql('TRUNCATE reprise_data.outbox')
      const inputs = [{ note: 'a', end: 'refuse' }, ...named('b'), { note: 'c', end: 'throw' }]
      expect(statuses(await app.all('note', inputs))).to.eql([409, 200, 500])
      expect(await notes()).to.eql(['step b', 'b'])
      expect((await app.outbox()).map(({ routingKey }) => routingKey)).to.eql(['b'])
    })

    it(`calls onFailure once for each failure, in a transaction of its own (${form})`, async () => {
      const onFailure = ({ code, cause }, { db, input }) => write(db, `${code} ${input?.note} ${cause?.message}`)
      const app = await open({ note: make(runNote, { input: noteInput, onFailure }) })
      const replies = await app.all('note', [
        { note: 'a', end: 'refuse' },
        { note: 'b', end: 'throw' },
        ...named('c'),
        {},
      ])
      await app.resend(replies[0])
      const recorded = ['no-thanks a undefined', 'internal b secret of b', 'bad-request undefined undefined']
      expect(await notes()).to.have.members(['c', ...recorded])
    })
  }

  it("lets a step refuse, answer by itself, change the result or leave the handler's", async () => {
    const app = await open({
      refuses: noteWith(() => Promise.reject(new Refusal('closed', 'Closed'))),
      answers: noteWith(async () => 'cached'),
      changes: noteWith(async (_, next) => Object.keys(await next())),
      leaves: noteWith((_, next) => next().then(() => {})),
    })
    expect((await errorOf(app.call('refuses', { note: 'a' }))).code).to.equal('closed')
    expect(await app.call('answers', { note: 'b' })).to.equal('cached')
    expect(await app.call('changes', { note: 'c' })).to.eql(['n'])
    expect(await app.call('leaves', { note: 'd' })).to.have.keys('n')
    expect(await notes()).to.eql(['c', 'd'])
  })

  it('commits no half-done work for a step that swallows an error, forgets to await or calls next twice', async () => {
    const app = await open({
      swallows: noteWith((_, next) => next().catch(() => 'fine')),
      forgets: noteWith(async (_, next) => void next()),
      repeats: noteWith((_, next) => next().catch(next)),
      rewords: noteWith((_, next) => next().catch(() => Promise.reject(new Refusal('reworded', 'No')))),
    })
    const operations = ['swallows', 'forgets', 'repeats', 'rewords']
    const replies = await Promise.all(operations.map((name) => app.request(name, { note: 'a', end: 'throw' })))
    expect(statuses(replies)).to.eql([500, 500, 500, 409])
    expect(await notes()).to.eql([])
  })

  it("keeps the reply when the app's hook fails, and undoes what the hook wrote", async () => {
    const onFailure = (_, { db }) => write(db, 'half').then(() => db.query('SELECT 1/0').catch(() => {}))
    const app = await open({ note }, { onFailure, database: { poolSize: 2 } })
    expect((await app.request('note', { note: 'a', end: 'refuse' })).status).to.equal(409)
    await app.call('note', { note: 'b' })
    expect(await notes()).to.eql(['b'])
    expect(site.logs.map(({ message }) => message)).to.eql(['onFailure failed'])
  })

  it('gives up on a hook that never ends, and frees its connection', async () => {
    const onFailure = (_, { db }) => write(db, 'half').then(() => db.query('SELECT pg_sleep(100)'))
    const app = await open({ note }, { onFailure, database: { poolSize: 2 } })
    expect((await app.request('note', { note: 'a', end: 'throw' })).status).to.equal(500)
    await app.call('note', { note: 'b' })
    expect(await notes()).to.eql(['b'])
  })
})
