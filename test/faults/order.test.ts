import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { pause, resume } from '../../src/store/paused.js'
import { gate, note, noteInput, runNote } from '../support/ledger.js'
import { until } from '../support/until.js'
import { held, holding } from './held.js'
import { eventually, expectAnswered, numbered, repeats, together } from './together.js'

/** A set-based handler whose requests all have one ordering key. */
const inOrder = (before = async (_notes) => {}) =>
  handler({
    input: noteInput,
    orderingKey: () => 'one',
    async runMany(requests, { sql }) {
      const notes = requests.map(({ input }) => input.note)
      await before(notes)
      await sql('INSERT INTO ledger (note) SELECT unnest($1::text[])', [notes])
      return notes.map(() => ({}))
    },
  })

async function expectInOrder(site, ids) {
  await site.expectOnce(ids)
  expect(await site.notes()).to.deep.equal(ids)
}

const growing = (type) => async (site) => {
  await site.declare(type)
  const ids = numbered(4000)
  await site.fill(await site.caller(), 'ordered', ids)
  const sizes: number[] = []
  await site.serve({ handlers: { ordered: inOrder(async (notes) => void sizes.push(notes.length)) } })
  await expectInOrder(site, ids)
  expect(Math.max(...sizes)).to.be.above(32)
  expect(await repeats(site)).to.equal(0)
}

/** After fast requests come some that occupy every connection, with a large window of others behind them. */
const shrinking = (type) => async (site) => {
  await site.declare(type)
  const alice = await site.caller()
  const [fast, rest] = [numbered(2000, 'fast'), numbered(1000, 'rest')]
  const stuck = gate()
  const other = handler({ run: async () => (await stuck, {}) })
  await site.fill(alice, 'ordered', fast)
  await site.fill(alice, 'other', numbered(3, 'other'))
  await site.fill(alice, 'ordered', rest)
  await site.serve({ handlers: { ordered: inOrder(), other }, database: { poolSize: 2 } })
  // On a very busy machine the window may not have grown, and then nothing is given back.
  await until(() => repeats(site), { timeoutMs: 8000 }).catch(() => {})
  stuck.open()
  await expectInOrder(site, [...fast, ...rest])
}

describe('order and fairness', () => {
  together({
    'keeps the order and repeats no delivery while the prefetch grows': growing('quorum'),

    'keeps the order of one-way requests through a pause, and serves other operations meanwhile': async (site) => {
      await pause(site.sql, 'ordered')
      await site.serve({ handlers: { ordered: inOrder(), other: handler({ run: () => ({}) }) } })
      const alice = await site.caller()
      const [during, after] = [numbered(1500, 'during'), numbered(500, 'after')]
      await site.fill(alice, 'ordered', during)
      expect((await alice.json('other')).status).to.equal(200)
      expect((await alice.json('ordered', { note: 'call' })).status).to.equal(503)
      expect(await site.notes()).to.deep.equal([])
      await Promise.all([resume(site.sql, 'ordered'), site.fill(alice, 'ordered', after)])
      await expectInOrder(site, [...during, ...after])
    },

    'lets no request pass one that is still being put away when the pause ends': async (site) => {
      await pause(site.sql, 'ordered')
      const worker = await site.serve({ handlers: { ordered: inOrder() } })
      const alice = await site.caller()
      await alice.json('ordered', { note: 'call' })
      const seen: string[] = []
      worker.events.on('answered', ({ id }) => seen.push(id))
      const unlock = await holding(site, 'LOCK reprise_data.waiting IN SHARE MODE')
      await site.fill(alice, 'ordered', ['first'])
      await eventually(() => seen.includes('first'))
      await resume(site.sql, 'ordered')
      await site.fill(alice, 'ordered', ['second'])
      await eventually(() => seen.includes('second'))
      await unlock()
      await expectInOrder(site, ['first', 'second'])
    },

    'retries failing one-way requests outside the window, and then parks them': async (site) => {
      const runs: string[] = []
      const run = (input, context) => (runs.push(input.note), runNote(input, context))
      const failing = handler({ input: noteInput, orderingKey: () => 'one', holdKey: false, run })
      await site.serve({ handlers: { failing, note }, oneWayAttempts: 3 })
      const alice = await site.caller()
      const ids = numbered(40)
      await site.fill(alice, 'failing', ids, {}, { end: 'throw' })
      expect((await alice.json('note', { note: 'other' })).status).to.equal(200)
      await eventually(async () => (await site.count(`reprise_data.parked WHERE cause = 'failed'`)) === ids.length)
      expect([...new Set(runs)]).to.deep.equal(ids)
      expect(runs).to.have.length(ids.length * 3)
      await site.expectOnce(['other'])
    },

    'answers 500 and parks nothing when the handler of a request with a replyTo throws': async (site) => {
      const worker = await site.serve({ handlers: { note } })
      expect((await (await site.caller()).json('note', { note: 'a', end: 'throw' })).status).to.equal(500)
      await worker.stop()
      const left = [site.notes(), site.parked(), site.count('reprise_data.waiting'), site.depth()]
      expect(await Promise.all(left)).to.deep.equal([[], [], 0, 0])
    },

    'shares 200 slow requests about evenly between two workers': async (site) => {
      await site.declare()
      const ids = numbered(200)
      await site.fill(await site.caller(), 'slow', ids)
      const both = gate()
      const shares = [0, 0]
      for (const index of shares.keys()) {
        const run = async (input, context) => (await both, await sleep(250), shares[index]++, runNote(input, context))
        await site.serve({ handlers: { slow: handler({ input: noteInput, run }) } })
      }
      both.open()
      await site.expectOnce(ids)
      expect(Math.min(...shares)).to.be.above(70)
    },

    'answers everything behind a few stuck requests': async (site) => {
      const stuck = held()
      await site.serve({ handlers: { stuck: stuck.handler, note } })
      const alice = await site.caller()
      const { replyTo, read } = await site.mailbox()
      await site.fill(alice, 'stuck', numbered(5, 'stuck'))
      await site.fill(alice, 'note', numbered(100), { replyTo })
      await expectAnswered(await read(), numbered(100)).finally(stuck.letGo)
      await site.expectOnce([...numbered(5, 'stuck'), ...numbered(100)])
    },

    'answers others while more requests than it prefetches wait for one lock': async (site) => {
      const run = async (input, context) => (
        await context.sql('SELECT pg_advisory_xact_lock(1)'),
        runNote(input, context)
      )
      await site.serve({ handlers: { locking: handler({ input: noteInput, run, timeoutMs: 120_000 }), note } })
      const unlock = await holding(site, 'SELECT pg_advisory_xact_lock(1)')
      const alice = await site.caller()
      await site.fill(alice, 'locking', numbered(60))
      expect((await alice.json('note', { note: 'other' })).status).to.equal(200)
      await unlock()
      await site.expectOnce(['other', ...numbered(60)])
    },

    'runs nothing twice in a rolling deploy that changes the input schema': async (site) => {
      const input = noteInput.extend({ currency: noteInput.shape.note })
      const stalled = held()
      const proxy = await site.proxy(site.amqpUrl)
      const old = await site.serve({ handlers: { pay: stalled.handler }, amqpUrl: proxy.url })
      const alice = await site.caller()
      const ids = numbered(5)
      await site.fill(alice, 'pay', ids)
      await eventually(() => stalled.runs.length === ids.length)
      await site.serve({ handlers: { pay: handler({ input, run: runNote }) } })
      // The old worker commits, and its acknowledgements never arrive.
      proxy.blackHole()
      stalled.letGo()
      await old.stop()
      proxy.cut()
      for (const id of ids) {
        const reply = await alice.json('pay', { note: id }, { messageId: id })
        expect([reply.status, reply.headers.replayed]).to.deep.equal([200, true])
      }
      expect((await alice.json('pay', { note: 'old form' })).status).to.equal(400)
      expect((await alice.json('pay', { note: 'new', currency: 'EUR' })).status).to.equal(200)
      await eventually(async () => (await repeats(site)) >= ids.length)
      await site.expectOnce([...ids, 'new'])
      expect(await site.parked()).to.deep.equal([])
    },

    'keeps the order when one worker is stopped and the next is started': async (site) => {
      await site.declare()
      const ids = numbered(3000)
      await site.fill(await site.caller(), 'ordered', ids)
      let stopping
      const ordered = inOrder(async (notes) => notes.includes('n1500') && ((stopping = first.stop()), await sleep(100)))
      const first = await site.serve({ handlers: { ordered } })
      await eventually(() => stopping && stopping.then(() => true))
      await site.serve({ handlers: { ordered: inOrder() } })
      await expectInOrder(site, ids)
    },

    'keeps the order when it gives back what it cannot start': shrinking('quorum'),
    'does so on a classic queue': shrinking('classic'),
  })
})
