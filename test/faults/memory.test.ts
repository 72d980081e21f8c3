import { expect } from 'chai'
import { eventually, FAULTY_APP, numbered, together } from './together.js'

const MIB = 1024 * 1024

/**
 * Small requests open the prefetch window wide. Then come large ones, far more than fit in memory, whose handlers
 * wait. Returns the replies and by how much the process grew.
 */
async function flood(site, send) {
  await site.declare('classic')
  const alice = await site.caller()
  const { replyTo, read } = await site.mailbox()
  const replies = await read()
  const worker = await site.spawnWorker({ app: FAULTY_APP, env: { NODE_OPTIONS: '--max-old-space-size=128' } })
  const peak = async () => (await alice.json('memory')).json.peakBytes
  const before = await peak()
  worker.process.kill('SIGSTOP')
  await site.fill(alice, 'fast', numbered(4000, 'small'))
  const count = await send(alice, { replyTo })
  worker.process.kill('SIGCONT')
  await eventually(() => worker.output().includes('in the handler'))
  // Time for all of it to arrive, if nothing held it back.
  await site.sql(`SELECT pg_sleep(2); INSERT INTO ledger (note) VALUES ('go')`)
  await eventually(() => replies.length >= count || worker.process.signalCode)
  expect(replies, worker.output()).to.have.length(count)
  const growth = (await peak()) - before
  return { replies, growth }
}

describe('memory', () => {
  together({
    'stays bounded under a backlog of bodies at and past the limit, which get 413': async (site) => {
      const [full, oversize] = ['x'.repeat(MIB - 100), Buffer.alloc(12 * MIB, ' ')]
      const { replies, growth } = await flood(site, async (alice, properties) => {
        for (const id of numbered(300)) await site.fill(alice, 'wait', [id], properties, { full })
        for (const messageId of numbered(10, 'over')) await alice.send(oversize, { messageId, ...properties })
        return 310
      })
      for (const { id, status } of replies) expect(status).to.equal(id.startsWith('over') ? 413 : 200)
      expect(growth).to.be.below(250 * MIB)
    },

    'counts headers as well as bodies': async (site) => {
      const headers = { ballast: 'x'.repeat(60_000) }
      // They are on the heap, so a window full of them would end the process.
      const { replies } = await flood(site, async (alice, properties) => {
        await site.fill(alice, 'wait', numbered(2500), { ...properties, headers })
        return 2500
      })
      expect(replies.filter(({ status }) => status !== 200)).to.deep.equal([])
    },
  })
})
