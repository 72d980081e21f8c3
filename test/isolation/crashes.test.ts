import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { handlers } from '../faults/faulty-app.js'
import { held } from '../faults/held.js'
import { eventually, expectPromptStop, FAULTY_APP, numbered, together } from '../faults/together.js'
import { gate, note, noteInput, runNote } from '../support/ledger.js'

const WAITING = 'reprise_data.waiting'
const starts = (worker) => worker.output().split('in the handler').length - 1

/** Kills a worker, and ends its leases now rather than in five seconds. */
async function kill(site, worker) {
  await worker.stop('SIGKILL')
  await site.sql(`UPDATE ${WAITING} SET run_at = now() WHERE leased_by IS NOT NULL AND run_at IS NOT NULL`)
}

/** Adds the row of a request that was running in a worker that is gone. */
function addWatched(site, type, id, crashes) {
  const properties = { messageId: id, userId: 'alice', type, contentType: 'application/json' }
  return site.sql(
    `INSERT INTO ${WAITING} (queue, properties, body, operation_name, crashes, started, leased_by, due_at)
     VALUES ($1, $2, $3, $4, $5, true, gen_random_uuid(), 'infinity')`,
    [site.queue, JSON.stringify(properties), Buffer.from(JSON.stringify({ note: id })), type, crashes],
  )
}

describe('a crash', () => {
  together({
    'counts only against requests whose handler had started': async (site) => {
      await site.declare()
      const ids = numbered(10)
      await site.fill(await site.caller(), 'wait', ids)
      for (let kills = 0; kills < 6; kills++) {
        // Three slots, of which one stays free for other operations.
        const worker = await site.spawnWorker({ app: FAULTY_APP, env: { REPRISE_POOL_SIZE: '4' } })
        await eventually(() => starts(worker) === 2)
        await kill(site, worker)
      }
      const counted = `SELECT sum(crashes + (leased_by IS NOT NULL AND started)::int)::int FROM ${WAITING}`
      // The first kill made them rows, and each of the others met two.
      expect(await site.sql(counted)).to.eql([{ sum: 10 }])
      await site.serve({ handlers: { wait: handlers.note } })
      await site.expectOnce(ids)
      expect(await site.parked()).to.eql([])
    },

    'makes suspects, which run one at a time and stall nothing else': async (site) => {
      for (const id of numbered(3, 'suspect')) await addWatched(site, 'stuck', id, 2)
      const stuck = held()
      await site.serve({ handlers: { stuck: stuck.handler, note } })
      await eventually(() => stuck.runs.length)
      const alice = await site.caller()
      await site.fill(alice, 'stuck', ['new'])
      await eventually(() => stuck.runs.includes('new'))
      expect((await alice.json('note', { note: 'other' })).status).to.equal(200)
      expect(stuck.runs).to.eql(['suspect0', 'new'])
      stuck.letGo()
      await site.expectOnce([...numbered(3, 'suspect'), 'new', 'other'])
    },

    'does not keep a worker from stopping if the database goes while a start is being noted': async (site) => {
      await site.sql(`
        CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(10); RETURN NEW; END';
        CREATE TRIGGER nap BEFORE UPDATE ON ${WAITING} FOR EACH ROW WHEN (NEW.started AND NOT OLD.started) EXECUTE FUNCTION nap()`)
      await addWatched(site, 'note', 'a', 0)
      const proxy = await site.proxy(site.databaseUrl)
      const worker = await site.serve({ handlers: { note }, database: { url: proxy.url } })
      await eventually(() =>
        site.count(`pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()`),
      )
      proxy.refuse()
      await expectPromptStop(worker)
    },

    'leaves redeliveries whose slow schemas hold up no operation without an ordering key': async (site) => {
      const [reading, read] = [gate(), gate()]
      const input = noteInput.refine(async () => (reading.open(), await read, true))
      await site.declare()
      const alice = await site.caller()
      await site.fill(alice, 'slow', ['again'])
      await site.withChannel((channel) => channel.get(site.queue))
      await site.serve({ handlers: { slow: handler({ input, run: runNote, timeoutMs: 120_000 }), note } })
      await reading
      expect((await alice.json('note', { note: 'other' }).finally(read.open)).status).to.equal(200)
      await site.expectOnce(['again', 'other'])
    },

    'in a schema is counted too, until the request is parked': async (site) => {
      await site.declare()
      const alice = await site.caller()
      await site.fill(alice, 'crash-reading', ['poison'])
      await site.fill(alice, 'note', ['neighbour'])
      for (let crashes = 0; crashes < 5; crashes++) {
        const worker = await site.spawnWorker({ app: FAULTY_APP, wait: false })
        expect(await worker.exited).to.equal('SIGKILL')
        await kill(site, worker)
      }
      await site.serve({ handlers: { 'crash-reading': handler({ run: () => expect.fail('It ran') }), note } })
      await site.expectOnce(['neighbour'])
      expect((await site.parked()).map(({ id, cause }) => [id, cause])).to.eql([['poison', 'crash']])
    },
  })
})
