import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { handler } from '../../src/index.js'
import { held } from '../faults/held.js'
import { eventually, expectAnswered, numbered, together } from '../faults/together.js'
import { gate, note, noteInput, runNote } from '../support/ledger.js'

const WAITING = 'reprise_data.waiting'

/** Takes `ms` for each request until `hurry` is called, and notes the order of its runs. */
function slow(ms, options = {}) {
  const runs: string[] = []
  const run = async ({ note }) => (runs.push(note), ms && (await sleep(ms)), {})
  return {
    handler: handler({ input: noteInput, run, shareTransaction: true, ...options }),
    runs,
    hurry: () => (ms = 0),
  }
}

const behindBacklog = (ms, options) => async (site) => {
  const work = slow(ms, options)
  await site.serve({ handlers: { work: work.handler, note, ...lockHandlers() } })
  const [alice, ids] = [await site.caller(), numbered(10_000)]
  await site.fill(alice, 'work', ids)
  expect((await alice.json('note', { note: 'fast' })).status).to.equal(200)
  expect((await alice.json('general-lock', { id: 7, lock: true })).json.status).to.equal('ok')
  expect(work.runs.length).to.be.below(2000)
  work.hurry()
  await eventually(async () => (await site.count(`reprise_data.replies WHERE operation = 'work'`)) === ids.length)
  if (options.orderingKey) expect([...new Set(work.runs)]).to.eql(ids)
  await site.expectOnce(['fast'])
}

describe('a backlog', () => {
  together({
    'of 10,000 slow requests holds up no other operation': behindBacklog(2000, {}),
    'of 10,000 on one ordering key holds up none, and keeps its order': behindBacklog(50, { orderingKey: () => 'one' }),
  })
})

describe('a busy operation', () => {
  together({
    'leaves a connection to the others': async (site) => {
      const stuck = held()
      await site.serve({ handlers: { stuck: stuck.handler, note } })
      const alice = await site.caller()
      await site.fill(alice, 'stuck', numbered(12))
      await eventually(() => stuck.runs.length === 8)
      expect((await alice.json('note', { note: 'other' })).status).to.equal(200)
      expect(stuck.runs).to.have.length(8)
      stuck.letGo()
      await site.expectOnce(['other', ...numbered(12)])
    },

    'stays within its concurrency': async (site) => {
      let [now, most] = [0, 0]
      const run = async (input, context) => (
        (most = Math.max(most, ++now)),
        await sleep(50),
        now--,
        runNote(input, context)
      )
      await site.serve({ handlers: { work: handler({ input: noteInput, run, concurrency: 3 }) } })
      await site.fill(await site.caller(), 'work', numbered(60))
      await site.expectOnce(numbered(60))
      expect(most).to.equal(3)
    },

    "holds up none of its other keys, and answers one key's calls in order": async (site) => {
      const work = slow(100, { orderingKey: ({ note }) => note[0] })
      await site.serve({ handlers: { work: work.handler } })
      const [alice, ids, { replyTo, read }] = [await site.caller(), numbered(3000), await site.mailbox()]
      await site.fill(alice, 'work', ids, { replyTo })
      expect((await alice.json('work', { note: 'other' })).status).to.equal(200)
      expect(work.runs.length).to.be.below(500)
      work.hurry()
      await expectAnswered(await read(), ids)
      expect([...new Set(work.runs)].filter((each) => each !== 'other')).to.eql(ids)
    },

    'keeps one row for the copies of a request, and answers the first and the newest': async (site) => {
      const stuck = held({ concurrency: 1 })
      await site.serve({ handlers: { stuck: stuck.handler, note } })
      const [alice, { replyTo, read }] = [await site.caller(), await site.mailbox()]
      await site.fill(alice, 'stuck', numbered(100))
      await eventually(async () => (await site.count(WAITING)) > 60)
      for (const correlationId of numbered(7, 'copy'))
        await site.fill(alice, 'stuck', ['call'], { replyTo, correlationId })
      await site.fill(alice, 'stuck', numbered(100, 'later'))
      await eventually(() => site.count(`${WAITING} WHERE strpos(reply_addresses[1], 'copy6') > 0`))
      expect(await site.count(`${WAITING} WHERE NOT one_way`)).to.equal(1)
      stuck.letGo()
      const replies = await read()
      await expectAnswered(replies, ['copy0', 'copy3', 'copy4', 'copy5', 'copy6'])
      expect(replies.filter(({ replayed }) => !replayed).map(({ id }) => id)).to.eql(['copy0'])
      expect(stuck.runs.filter((each) => each === 'call')).to.have.length(1)
    },

    'leaves to the broker what is past the bound of the overflow, and what may expire': async (site) => {
      const [full, expiring] = [site.queue, site.newQueue()]
      await site.sql(
        `INSERT INTO ${WAITING} (queue, properties, body, operation_name, overflow, run_at, due_at)
         SELECT $1, '{}', '', 'stuck', true, now() + interval '1 day', 'infinity' FROM generate_series(1, 50000)`,
        [full],
      )
      const stuck = held()
      await site.serve({ handlers: { stuck: stuck.handler, note }, queues: [full, expiring] })
      site.defer(stuck.letGo)
      const alice = await site.caller()
      await site.fill(alice, 'stuck', numbered(100, 'brief'), { queue: expiring, expiration: '600000' })
      await site.fill(alice, 'stuck', numbered(3000))
      await eventually(async () => (await site.count(WAITING)) > 50_000)
      await sleep(3000)
      expect(await site.depth()).to.be.above(2000)
      expect(await site.count(`${WAITING} WHERE queue = '${expiring}'`)).to.equal(0)
    },

    "counts no time in the worker's own queues against calls that all want one row": async (site) => {
      await site.sql('CREATE TABLE account AS SELECT 0 AS n')
      const run = async (_, { sql }) => (await sql('UPDATE account SET n = n + 1'), await sleep(100), {})
      await site.serve({ handlers: { book: handler({ run, timeoutMs: 10_000 }) } })
      const [ids, { replyTo, read }] = [numbered(200), await site.mailbox()]
      await site.fill(await site.caller(), 'book', ids, { replyTo })
      await expectAnswered(await read(), ids)
      expect(await site.sql('SELECT n FROM account')).to.eql([{ n: 200 }])
    },

    'is served on the connections that its role may have, and doctor names the limit': async (site) => {
      const role = `few_${randomUUID().slice(0, 8)}`
      await site.sql(
        `CREATE ROLE ${role} LOGIN PASSWORD 'few' CONNECTION LIMIT 4; GRANT pg_read_all_data, pg_write_all_data TO ${role}`,
      )
      site.defer(() => site.sql(`DROP ROLE ${role}`))
      const url = site.databaseUrl.replace(/\/\/[^@]*@/, `//${role}:few@`)
      const { stdout } = await site.cli(['doctor'], { env: { DATABASE_URL: url } })
      expect(stdout).to.include(`The role ${role} allows 4 connections, and each worker's pool wants 10`)

      const run = async (input, context) => (await sleep(30), runNote(input, context))
      const worker = await site.serve({ handlers: { work: handler({ input: noteInput, run }) }, database: { url } })
      const readiness = new Set()
      const watching = setInterval(() => readiness.add(worker.ready), 5)
      await site.fill(await site.caller(), 'work', numbered(300))
      await site.expectOnce(numbered(300)).finally(() => clearInterval(watching))
      expect([...readiness]).to.eql([true])
      expect(site.logs.filter(({ message }) => /fewer connections|out of reach/.test(message))).to.have.length(1)
    },

    'keeps its leases through a slow purge': async (site) => {
      let [runs, isOver] = [0, false]
      const [running, purged] = [gate(), gate()]
      const run = async (input, context) => {
        if (++runs === 1) throw new Error('Once, so that it runs from a row')
        running.open()
        await purged
        return runNote(input, context)
      }
      const purge = async (sql) => (await running, await sql('SELECT pg_sleep(8)'), (isOver = true), purged.open(), 0)
      await site.serve({ handlers: { work: handler({ input: noteInput, run, purge }) } })
      await site.fill(await site.caller(), 'work', ['a'])
      await running
      await eventually(async () => (expect(await site.count(`${WAITING} WHERE run_at < now()`)).to.equal(0), isOver))
      await site.expectOnce(['a'])
    },
  })
})
