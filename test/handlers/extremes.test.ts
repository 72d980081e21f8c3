import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { z } from 'zod'
import { openPool } from '../../src/postgres/pool.js'
import { handler, Refusal } from '../../src/index.js'
import { gate, note, noteInput, runNote, useLedger } from '../support/ledger.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('handlers and requests at the extremes', () => {
  const site = useSite()
  const ledger = useLedger(site)
  const parkedCount = async () => (await site.sql('SELECT FROM reprise_data.parked')).length
  let alice
  beforeEach(async () => (alice = await site.caller('alice')))

  it('splits a group whose replies are large, when it saves them and when it replays them', async () => {
    const sizes: number[] = []
    const large = handler({
      input: noteInput,
      async runMany(requests, { sql }) {
        sizes.push(requests.length)
        await sql('INSERT INTO ledger (note) SELECT unnest($1::text[])', [requests.map(({ input }) => input.note)])
        return requests.map(({ input }) => ({ text: input.note.repeat(12_000_000) }))
      },
    })
    const notes = ['a', 'b', 'c', 'd']
    const queue = site.newQueue()
    await alice.channel.assertQueue(queue)
    for (const replayed of [undefined, true]) {
      const replies = Promise.all(notes.map((note) => alice.json('large', { note }, { messageId: note, queue })))
      await alice.channel.waitForConfirms()
      const worker = await site.serve({ handlers: { large }, queues: [queue] })
      for (const [index, { json, headers }] of (await replies).entries()) {
        expect([json.text.length, json.text[0], headers.replayed]).to.deep.equal([12_000_000, notes[index], replayed])
      }
      await worker.stop()
    }
    expect(Math.max(...sizes)).to.be.above(2)
    expect(await ledger.notes()).to.have.members(notes)
  })

  for (const pipeline of [true, false]) {
    it(`commits nothing after a write that never left, ${pipeline ? 'with' : 'without'} pipelining`, async () => {
      const careless = handler({
        run(_, { sql }) {
          for (const note of ['debit', { credit: 1n }])
            sql.later('INSERT INTO ledger (note) VALUES ($1)', [note as any])
        },
      })
      await site.serve({ handlers: { careless }, database: { extra: { pipeline } } })
      expect((await alice.json('careless')).status).to.equal(500)
      expect(await ledger.notes()).to.be.empty
    })
  }

  it('does not hang until its timeout after a value that cannot be sent', async () => {
    let timedOut
    const careless = handler({
      timeoutMs: 5000,
      async run(_, { db, signal }) {
        await Promise.allSettled([db.query('SELECT $1::json', [{ credit: 1n }]), db.query('SELECT 1')])
        timedOut = signal.aborted
      },
    })
    await site.serve({ handlers: { careless } })
    expect((await alice.json('careless')).status).to.equal(500)
    expect(timedOut).to.equal(false)
  })

  it('survives a connection that fails just as the pool hands it over', async () => {
    const { dataSource } = await site.serve({ handlers: { note } })
    let failures = 0
    dataSource.driver.master.on('acquire', (client) => {
      if (failures++ >= 3) return
      const lastWords = Object.assign(new Error('terminating connection'), { severity: 'FATAL', code: '57P01' })
      process.nextTick(() => client.connection.emit('errorMessage', lastWords))
    })
    expect((await alice.json('note', { note: 'a' })).status).to.equal(200)
    expect(failures).to.be.above(3)
  })

  it('survives whatever is thrown, and parks it', async () => {
    const values = [
      () => Object.create(null),
      () => undefined,
      () => Object.assign(new Error(), { message: ['a', 'b'] }),
      () => new Refusal(404 as any, 'The code is no text'),
    ]
    const odd = handler({ input: z.object({ n: z.int() }), run: ({ n }) => Promise.reject(values[n]()) })
    await site.serve({ handlers: { odd }, oneWayAttempts: 1 })
    for (const n of values.keys()) {
      expect((await alice.xml(`<request><odd n="${n}"/></request>`)).status).to.equal(500)
      await alice.send(`<request><odd n="${n}"/></request>`)
    }
    await until(async () => (await parkedCount()) === values.length)
  })

  it('turns away deeply nested headers, and can park them', async () => {
    await site.serve({ handlers: { note } })
    const nested = (depth) => Array.from({ length: depth - 1 }).reduce((inner) => ({ a: inner }), {})
    expect((await alice.json('note', { note: 'a' }, { headers: nested(32) })).status).to.equal(200)
    expect((await alice.json('note', { note: 'a' }, { headers: nested(33) })).status).to.equal(413)
    await alice.sendJson('note', { note: 'a' }, { headers: nested(9000) })
    await until(parkedCount)
  })

  it('retries a request that met a lock while slow handlers hold every patient place', async () => {
    const [proceed, unlock, locked] = [gate(), gate(), gate()]
    let slowRuns = 0
    const slow = handler({ run: async () => (slowRuns++, await proceed, {}) })
    const worker = await site.serve({ handlers: { slow, note } })
    site.defer(proceed.open)
    for (let n = 0; n < 4; n++) await alice.sendJson('slow')
    await until(() => slowRuns === 4)
    const pool = await openPool(site.databaseUrl)
    site.defer(pool.close)
    void pool.transaction(async (sql) => (await sql('LOCK ledger'), locked.open(), unlock))
    await locked
    worker.events.once('retried', unlock.open)
    expect((await alice.json('note', { note: 'a' })).status).to.equal(200)
  })

  it('keeps the place of a corrected copy among the requests of its ordering key', async () => {
    const input = noteInput.refine(async ({ note }) => (await sleep(20), note !== 'wrong'))
    await site.serve({ handlers: { keyed: handler({ input, orderingKey: () => 'one', run: runNote }) } })
    const copies = [
      ['wrong', 'a'],
      ['corrected', 'a'],
      ['next', 'b'],
    ]
    await Promise.all(copies.map(([note, messageId]) => alice.json('keyed', { note }, { messageId })))
    expect(await ledger.notes()).to.deep.equal(['corrected', 'next'])
  })
})
