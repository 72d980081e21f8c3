import { once } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect } from 'chai'
import { z } from 'zod'
import { badRequest, handler, Refusal } from '../../src/index.js'
import { gate, noteInput, runNote, write } from '../support/ledger.js'
import { until } from '../support/until.js'
import { errorOf, FORMS, named, raise, statuses, useApps } from './support.js'

describe("a handler's options", () => {
  const { site, notes, open } = useApps()
  const note = (options) => handler({ input: noteInput, run: runNote, ...options })

  it('rights: needs one of them, for the user acted for', async () => {
    const app = await open({ note: note({ rights: ['r_a', 'r_b'] }) })
    const refused = await app.request('note', { note: 'no' })
    await app.grant(1, 'r_b', 'r_delegate')
    expect(await app.resend(refused)).to.include({ status: 403, replayed: true })
    expect((await app.request('note', { note: 'no' }, { onBehalfOf: 2 })).status).to.equal(403)
    await app.call('note', { note: 'yes' })
    expect(await notes()).to.eql(['yes'])
  })

  for (const [form, make] of Object.entries(FORMS)) {
    it(`orderingKey: keeps the order of a key across operations (${form})`, async () => {
      const run = async ({ key, n }, { db }) => {
        for (let turn = 0; turn < (30 - n) % 7; turn++) await nextTurn()
        await write(db, `${key}${n}`)
      }
      const options = { orderingKey: ({ key }) => key }
      const app = await open({ one: make(run, options), other: FORMS.run(run, options) })
      const sent = Array.from({ length: 30 }, (_, n) => ({ key: 'abc'[n % 3], n }))
      await Promise.all(sent.map((input) => app.call(input.n % 5 ? 'one' : 'other', input)))
      const written = (await notes()).toSorted((a, b) => a[0].localeCompare(b[0]))
      expect(written).to.eql('abc'.split('').flatMap((k) => sent.filter(({ key }) => key === k).map(({ n }) => k + n)))
    })

    it(`timeoutMs: aborts the signal, cancels the statement and stores nothing (${form})`, async () => {
      let signal
      const run = async (_, context) => {
        signal = context.signal
        await write(context.db, 'late')
        await context.db.query('SELECT pg_sleep(50)')
      }
      const app = await open({ slow: make(run, { timeoutMs: 300 }) })
      const error = await errorOf(app.call('slow', {}, { id: form }))
      expect([error.status, error.cause.name, signal.reason.name]).to.eql([500, 'TimeoutError', 'TimeoutError'])
      const sleeping = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`
      await until(async () => (await site.sql(sleeping)).length === 0)
      expect(await notes()).to.eql([])
      expect(await site.sql('SELECT FROM reprise_data.replies WHERE request_id = $1', [form])).to.eql([])
    })

    it(`retries a transient error, whatever the handler makes of it (${form})`, async () => {
      const seen = new Set()
      const run = async ({ note }, { db }) => {
        await write(db, note)
        if (seen.has(note)) return 'done'
        seen.add(note)
        if (note === 'refuses') await raise(db, '40001').catch(() => Promise.reject(new Refusal('busy', 'Busy')))
        if (note === 'nests') await db.transaction((inner) => raise(inner, '40P01')).catch(() => {})
        if (note === 'swallows') await raise(db, '55P03').catch(() => {})
        if (note === 'is-cut') await db.query('SELECT pg_terminate_backend(pg_backend_pid())').catch(() => {})
        return 'wrong'
      }
      const app = await open({ flaky: make(run) })
      const all = ['refuses', 'nests', 'swallows', 'is-cut']
      expect((await app.all('flaky', named(...all))).map((reply) => reply.fields())).to.eql(all.map(() => 'done'))
      expect(await notes()).to.have.members(all)
    })
  }

  it('orderingKey: holds back no other key', async () => {
    const slow = gate()
    const app = await open({ wait: FORMS.run((key) => (key === 'slow' ? slow : key), { orderingKey: String }) })
    const waiting = app.call('wait', 'slow')
    expect(await app.call('wait', 'quick')).to.equal('quick')
    slow.open('at last')
    expect(await waiting).to.equal('at last')
  })

  it('timeoutMs: ends a handler that never returns, and the retries of a transient error', async () => {
    const app = await open({
      stuck: handler({ timeoutMs: 200, run: (_, { signal }) => once(signal, 'never') }),
      conflicted: handler({ timeoutMs: 200, run: (_, { db }) => raise(db, '40001') }),
    })
    expect(statuses([await app.request('stuck', {}), await app.request('conflicted', {})])).to.eql([500, 500])
  })

  it('isolation: sets the level, and retries what it makes fail', async () => {
    const level = async (_, { db }) => (await db.query('SHOW transaction_isolation'))[0].transaction_isolation
    const count = async (_, { db }) => write(db, String((await db.query('SELECT FROM ledger')).length))
    const app = await open({
      plain: handler({ run: level }),
      repeatable: handler({ run: level, isolation: 'REPEATABLE READ' }),
      count: handler({ run: count, isolation: 'SERIALIZABLE' }),
    })
    expect([await app.call('plain', {}), await app.call('repeatable', {})]).to.eql([
      'read committed',
      'repeatable read',
    ])
    await app.all('count', Array(8).fill({}))
    expect(await notes()).to.have.members('01234567'.split(''))
  })

  it('readOnly: runs every time, and can neither write nor publish', async () => {
    let runs = 0
    const app = await open({
      peek: handler({ readOnly: true, run: () => ++runs }),
      writes: note({ readOnly: true }),
      publishes: handler({ readOnly: true, run: (_, { publish }) => publish('', 'q', {}) }),
    })
    expect(await app.resend(await app.request('peek', {}))).to.include({ body: '2', replayed: false })
    expect((await errorOf(app.call('writes', { note: 'a' }))).cause.message).to.include('read-only transaction')
    expect((await errorOf(app.call('publishes', {}))).cause.message).to.include('cannot publish')
    expect(await site.sql(`SELECT FROM reprise_data.replies WHERE operation = 'peek'`)).to.eql([])
  })

  it('wordFailure: words failures, and falls back on the general body', async () => {
    const wordFailure = ({ code }, input) => {
      if (input?.note === 'broken') throw new Error('Oops')
      return code === 'bad-request' ? undefined : { why: code, of: input.note }
    }
    const app = await open({ note: note({ wordFailure }) })
    const refused = await app.callXml('<request><note note="a" end="refuse"/></request>')
    expect(refused).to.include({ status: 409, body: '<response><note why="no-thanks" of="a"/></response>' })
    expect((await app.request('note', { note: 'b', end: 'throw' })).fields()).to.eql({ why: 'internal', of: 'b' })
    expect((await app.request('note', {})).fields().error.code).to.equal('bad-request')
    expect((await app.request('note', { note: 'broken', end: 'refuse' })).fields().error.code).to.equal('no-thanks')
  })

  it('precheck, and badRequest from a handler: answer 400, and store nothing', async () => {
    const app = await open({
      note: note({ precheck: ({ note }) => (note ? undefined : badRequest('Say something')) }),
      picky: handler({ run: (_, { db }) => write(db, 'a').then(() => Promise.reject(badRequest('Not so'))) }),
    })
    expect(await errorOf(app.call('note', { note: '' }))).to.include({
      name: 'RejectedError',
      message: 'Say something',
    })
    expect(await errorOf(app.call('picky', {}))).to.include({ name: 'RejectedError', message: 'Not so' })
    expect(await notes()).to.eql([])
  })

  it('purge: is run by a worker that serves the operation', async () => {
    await site.sql(`INSERT INTO ledger (note) VALUES ('old'), ('new')`)
    const purge = async (sql) => (await sql(`DELETE FROM ledger WHERE note = 'old' RETURNING n`)).length
    await site.serve({ handlers: { note: note({ purge }) } })
    await until(async () => (await notes()).join() === 'new')
  })

  it('input: may be asynchronous, and may transform', async () => {
    const input = z.string().transform(async (text) => text.length)
    const app = await open({ measure: handler({ input, run: (length) => length * 2 }) })
    expect(await app.call('measure', 'abc')).to.equal(6)
  })

  it("setHeader: is stored with the reply, and cannot take a control header's name", async () => {
    const app = await open({ mark: handler({ input: z.string(), run: (name, { setHeader }) => setHeader(name, 7) }) })
    expect((await app.resend(await app.request('mark', 'version'))).headers).to.include({ version: 7, replayed: true })
    expect((await errorOf(app.call('mark', 'status'))).cause.message).to.include('reserved')
  })
})
