import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { gate, noteInput, runNote, useLedger } from '../support/ledger.js'
import { useSite } from '../support/site.js'

describe('a backlog of requests that each have a transaction of their own', () => {
  const site = useSite()
  const ledger = useLedger(site)
  const backlog = async (handlers, inputs, database) => {
    const [alice, queue] = [await site.caller('alice'), site.newQueue()]
    await alice.channel.assertQueue(queue)
    const replies = inputs.map((input) => alice.json('work', input, { queue }))
    await alice.channel.waitForConfirms()
    await site.serve({ handlers, queues: [queue], database })
    return replies
  }

  for (const pipeline of [true, false]) {
    it(`keeps them apart on one connection, ${pipeline ? 'with' : 'without'} pipelining`, async () => {
      const runs: any[] = []
      const work = handler({
        input: noteInput,
        isolation: 'REPEATABLE READ',
        async run(input, context) {
          const [seen] = await context.db.query(`SELECT txid_current()::text AS xid,
            current_setting('transaction_isolation') AS isolation, current_setting('lock_timeout') AS patience,
            current_setting('idle_in_transaction_session_timeout') AS idle, current_setting('work_mem') AS memory`)
          runs.push(seen)
          await context.db.query(`SET LOCAL work_mem = '77kB'`)
          return runNote(input, context)
        },
      })
      const inputs = Array.from({ length: 90 }, (_, n) => ({ note: `${n}`, end: { 3: 'throw', 6: 'refuse' }[n % 9] }))
      const replies = await Promise.all(await backlog({ work }, inputs, { poolSize: 2, extra: { pipeline } }))
      expect(replies.map(({ status }) => status)).to.deep.equal(
        inputs.map(({ end }) => ({ throw: 500, refuse: 409 })[end!] ?? 200),
      )
      expect(await ledger.notes()).to.have.members(inputs.flatMap(({ note, end }) => (end ? [] : note)))
      expect(new Set(runs.map(({ xid }) => xid)).size).to.equal(inputs.length)
      expect(runs).to.have.length(inputs.length)
      for (const seen of runs) {
        expect(seen).to.include({ isolation: 'repeatable read', patience: '1s', idle: '10s' })
        expect(seen.memory).to.not.equal('77kB')
      }
    })
  }

  it('answers those that were queued behind a stuck one', async () => {
    const proceed = gate()
    const work = handler({ run: async ({ n }: any) => (n === 0 && (await proceed), {}) })
    const inputs = Array.from({ length: 16 }, (_, n) => ({ n }))
    const [stuck, ...others] = await backlog({ work }, inputs, { poolSize: 3 })
    site.defer(proceed.open)
    expect((await Promise.all(others)).map(({ status }) => status)).to.deep.equal(Array(15).fill(200))
    proceed.open()
    expect((await stuck).status).to.equal(200)
  })
})
