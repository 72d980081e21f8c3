import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { gate, note, noteInput, runNote } from '../support/ledger.js'
import { held, holding } from './held.js'
import { eventually, numbered, together } from './together.js'

/** A worker whose way to the database leads through a proxy, with a connection or two in its pool. */
async function behindProxy(site, handlers, options = {}) {
  const proxy = await site.proxy(site.databaseUrl)
  const worker = await site.serve({ handlers: { note, ...handlers }, database: { url: proxy.url }, ...options })
  const alice = await site.caller()
  await alice.json('note', { note: 'warm' })
  return { proxy, worker, alice }
}

/** A cut at a request's COMMIT, which travels in one write with the text of its reply. */
const cutAtCommit = (deliver) => async (site) => {
  let runs = 0
  let cut = false
  const run = async (input, context) => {
    const result = await runNote(input, context)
    if (++runs === 1) void proxy.cutOn('last words', { deliver }).then(() => (cut = true))
    return { ...result, text: 'last words' }
  }
  const { proxy, alice } = await behindProxy(site, { cutting: handler({ input: noteInput, run }) })
  const reply = await alice.json('cutting', { note: 'a' })
  expect([cut, reply.status]).to.deep.equal([true, 200])
  expect(reply.headers).to.not.have.property('replayed')
  // The first run writes row 2, and a second one row 3.
  expect(reply.json.n).to.equal(deliver ? 2 : 3)
  await site.expectOnce(['warm', 'a'])
}

/** While `begin`'s trouble lasts, callers get 503 and one-way requests wait. After it, all is as before. */
const outage = (begin) => async (site) => {
  const options = { unavailableAfterMs: 1500, oneWayAttempts: 1 }
  const { proxy, worker, alice } = await behindProxy(site, {}, options)
  const end = await begin(site, proxy)
  await site.fill(alice, 'note', numbered(3))
  for (const messageId of ['a', 'b']) {
    const reply = await alice.json('note', { note: messageId }, { messageId })
    expect([reply.status, reply.json.error?.code]).to.deep.equal([503, 'unavailable'])
  }
  await eventually(() => !worker.ready)
  await end()
  await site.expectOnce(['warm', ...numbered(3)])
  await eventually(async () => (await alice.json('note', { note: 'a' }, { messageId: 'a' })).status === 200)
  expect(await site.parked()).to.deep.equal([])
}

async function makeReadOnly(site, proxy) {
  const name = new URL(site.databaseUrl).pathname.slice(1)
  const set = (value) =>
    site.sql(`BEGIN READ WRITE; ALTER DATABASE ${name} SET default_transaction_read_only = ${value}; COMMIT`)
  await set('on')
  proxy.cut()
  return () => set('off')
}

const failWrites = (table, code) => `
  CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'No space left' USING ERRCODE = '${code}'; END $$;
  CREATE TRIGGER fail BEFORE INSERT ON ${table} FOR EACH ROW EXECUTE FUNCTION fail()`

describe('faults of the database', () => {
  together({
    'answers from a COMMIT that arrived before the connection was cut, and not as a replay': cutAtCommit(true),
    'runs again when the connection is cut before the COMMIT arrives': cutAtCommit(false),

    'answers 503 to a login that it cannot store because the server is read-only': async (site) => {
      const { proxy } = await behindProxy(site, {}, { unavailableAfterMs: 1500 })
      const restore = await makeReadOnly(site, proxy)
      const bob = await site.caller('bob')
      expect((await bob.json('note', { note: 'a' }, { messageId: 'a' })).status).to.equal(503)
      await restore()
      await eventually(async () => (await bob.json('note', { note: 'a' }, { messageId: 'a' })).status === 200)
      await site.expectOnce(['warm', 'a'])
    },

    'answers 503 while connections are refused, and parks nothing': outage((_, proxy) => {
      proxy.refuse()
      return () => proxy.restore()
    }),

    'does so when every packet is lost': outage((_, proxy) => {
      proxy.blackHole()
      return () => proxy.restore()
    }),

    'does so when the disk is full': outage(async (site) => {
      await site.sql(failWrites('reprise_data.replies', 'disk_full'))
      return () => site.sql('DROP FUNCTION fail CASCADE')
    }),

    'does so when the server has become read-only': outage(makeReadOnly),

    'does so when the reply table is locked, and leaves no waiting sessions behind': outage(async (site) => {
      const unlock = await holding(site, 'LOCK reprise_data.replies')
      return async () => {
        const stale = `pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'
          AND query_start < now() - interval '8 seconds'`
        expect(await site.count(stale)).to.equal(0)
        await unlock()
      }
    }),

    'replaces idle connections that have gone half-open': async (site) => {
      const brief = handler({ input: noteInput, run: runNote, timeoutMs: 3000 })
      const { proxy, alice } = await behindProxy(site, { brief })
      proxy.halfOpen()
      expect((await alice.json('brief', { note: 'a' })).status).to.equal(200)
      await site.expectOnce(['warm', 'a'])
    },

    'runs again, unseen by the caller, when a connection goes half-open inside the handler': async (site) => {
      const slow = held()
      const { proxy, alice } = await behindProxy(site, { slow: slow.handler })
      const reply = alice.json('slow', { note: 'a' })
      await eventually(() => slow.runs.length)
      proxy.halfOpen()
      slow.letGo()
      expect((await reply).status).to.equal(200)
      expect(slow.runs).to.deep.equal(['a', 'a'])
      await site.expectOnce(['warm', 'a'])
    },

    'takes neither a long statement nor a long wait in a handler for a fault': async (site) => {
      let runs = 0
      const waiting = (wait) => handler({ run: async (_, { db }) => (runs++, await wait(db), {}) })
      const handlers = {
        statement: waiting((db) => db.query('SELECT pg_sleep(12)')),
        idle: waiting(() => new Promise((resolve) => setTimeout(resolve, 12_000))),
      }
      const { alice } = await behindProxy(site, handlers)
      const replies = await Promise.all([alice.json('statement'), alice.json('idle')])
      expect(replies.map(({ status }) => status)).to.deep.equal([200, 200])
      expect(runs).to.equal(2)
    },

    'retries a deadlock, unseen by either caller': async (site) => {
      const both = gate()
      let runs = 0
      const run = async ({ first, second }: any, { db }) => {
        await db.query('SELECT pg_advisory_xact_lock($1)', [first])
        if (++runs === 2) both.open()
        await both
        await db.query('SELECT pg_advisory_xact_lock($1)', [second])
        return runNote({ note: `${first}`, end: 'return' }, { db })
      }
      const { alice } = await behindProxy(site, { cross: handler({ run }) })
      const replies = await Promise.all([1, 2].map((first) => alice.json('cross', { first, second: 3 - first })))
      expect(replies.map(({ status }) => status)).to.deep.equal([200, 200])
      expect(runs).to.be.above(2)
      await site.expectOnce(['warm', '1', '2'])
    },

    'gives up on a request that ends its connection every time': async (site) => {
      const run = (_, { db }) => db.query('SELECT pg_terminate_backend(pg_backend_pid())')
      const { alice } = await behindProxy(site, { fatal: handler({ run, timeoutMs: 600_000 }) })
      expect((await alice.json('fatal')).json.error.code).to.equal('internal')
      expect((await alice.json('note', { note: 'a' })).status).to.equal(200)
    },

    'keeps a request that cannot be parked until it can, and serves others meanwhile': async (site) => {
      const { alice } = await behindProxy(site, {})
      await site.sql(failWrites('reprise_data.parked', 'disk_full'))
      await alice.sendJson('note', { note: 5 }, { messageId: 'invalid' })
      await eventually(() => site.logged(/Cannot park.*No space/))
      expect((await alice.json('note', { note: 'a' })).status).to.equal(200)
      await site.sql('DROP FUNCTION fail CASCADE')
      await eventually(() => site.count('reprise_data.parked'))
      expect(await site.parked()).to.have.nested.property('[0].id', 'invalid')
    },

    'signs in a new login while the outbox and the samples are locked': async (site) => {
      await behindProxy(site, {})
      await holding(site, 'LOCK reprise_data.outbox, reprise_data.worker_samples')
      await eventually(() => site.logged(/lock timeout/))
      expect((await (await site.caller('bob')).json('note', { note: 'a' })).status).to.equal(200)
    },
  })
})
