import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { note, noteInput, runNote } from '../support/ledger.js'
import { held, holding } from './held.js'
import { eventually, expectAnswered, expectPromptStop, FAULTY_APP, numbered, together } from './together.js'

/** A worker with requests both running and waiting is stopped during a fault. Its successor finishes them all. */
const stoppedDuring = (fault) => async (site) => {
  const [database, broker] = [await site.proxy(site.databaseUrl), await site.proxy(site.amqpUrl)]
  const slow = held()
  const options = { amqpUrl: broker.url, database: { url: database.url, poolSize: 4 } }
  const worker = await site.serve({ handlers: { note: slow.handler }, ...options })
  const { replyTo, read } = await site.mailbox()
  const ids = numbered(10)
  await site.fill(await site.caller(), 'note', ids, { replyTo })
  await eventually(() => slow.runs.length === 3)
  fault({ database, broker })
  slow.letGo()
  await expectPromptStop(worker)
  for (const proxy of [database, broker]) proxy.refuse()
  await site.serve({ handlers: { note } })
  await expectAnswered(await read(), ids)
  await site.expectOnce(ids)
}

async function busyWorker(site, ids, replyTo?) {
  const worker = await site.spawnWorker({ app: FAULTY_APP, env: { REPRISE_POOL_SIZE: '2' } })
  await site.fill(await site.caller(), 'wait', ids, { replyTo })
  await eventually(() => worker.output().includes('in the handler'))
  worker.process.kill('SIGTERM')
  await eventually(() => worker.output().includes('Stopping'))
  return worker
}

describe('stopping', () => {
  together({
    'SIGTERM finishes the started request, gives the others away at once, and exits with 0': async (site) => {
      const { replyTo, read } = await site.mailbox()
      const [started, ...others] = numbered(10)
      const worker = await busyWorker(site, [started, ...others], replyTo)
      const successor = await site.serve({ handlers: { wait: note } })
      const replies = await read()
      await expectAnswered(replies, others)
      await successor.stop()
      await site.sql(`INSERT INTO ledger (note) VALUES ('go')`)
      expect(await worker.exited).to.equal(0)
      await expectAnswered(replies, [started, ...others])
      expect(await site.depth()).to.equal(0)
      await site.expectOnce(['go', started, ...others])
    },

    'a second signal ends the process at once': async (site) => {
      const worker = await busyWorker(site, ['a'])
      expect(await worker.stop('SIGINT')).to.equal(130)
      expect(await site.notes()).to.deep.equal([])
    },

    'ends while the database refuses connections': stoppedDuring(({ database }) => database.refuse()),
    'ends while the broker refuses connections': stoppedDuring(({ broker }) => broker.refuse()),
    'ends while the broker is silent': stoppedDuring(({ broker }) => broker.blackHole()),
    'ends while both servers are silent': stoppedDuring(({ database, broker }) => {
      database.blackHole()
      broker.blackHole()
    }),

    'ends while all its tables are locked': async (site) => {
      const worker = await site.serve({ handlers: { note } })
      const alice = await site.caller()
      await alice.json('note', { note: 'warm' })
      await holding(
        site,
        'LOCK reprise_data.replies, reprise_data.waiting, reprise_data.outbox, reprise_data.worker_samples',
      )
      await site.fill(alice, 'note', ['a'])
      await eventually(() => site.count(`pg_locks WHERE relation = 'reprise_data.replies'::regclass AND NOT granted`))
      await expectPromptStop(worker)
      await eventually(async () => (await site.depth()) === 1)
    },

    'does not begin the rest of a slow shared transaction': async (site) => {
      let begun = 0
      const run = async (input, context) => (begun++, await sleep(400), runNote(input, context))
      const shared = handler({ input: noteInput, run, shareTransaction: true })
      await site.declare()
      await site.fill(await site.caller(), 'shared', numbered(16))
      const worker = await site.serve({ handlers: { shared }, database: { poolSize: 2 } })
      await eventually(() => begun)
      await worker.stop()
      expect(begun).to.be.below(8)
      await eventually(async () => (await site.depth()) === 16 - begun)
      expect(await site.notes()).to.have.length(begun)
    },
  })
})
