import { fileURLToPath } from 'node:url'
import { expect } from 'chai'
import { useSite } from '../../test/support/site.js'
import { until } from '../../test/support/until.js'

const file = (name) => fileURLToPath(new URL(name, import.meta.url))
const ACCOUNTS = ['a', 'b', 'c', 'd']

describe('the bank example', () => {
  const site = useSite()
  let alice

  before(async () => {
    const env = { BANK_EVENTS_QUEUE: site.newQueue() }
    await site.spawnWorker({ app: file('app.ts'), env })
    await Promise.all(['app.ts', 'audit.ts'].map((app) => site.spawnWorker({ app: file(app), env })))
    alice = await site.caller('alice')
    for (const account of ACCOUNTS) {
      await alice.json('open', { account })
      await alice.xml(`<request><deposit account="${account}" cents="100"/></request>`)
    }
  })

  const newTicket = async (caller) => (await caller.json('ticket-issue', { scope: 'transfer' })).json.ticket

  it('conserves money, and audits each transfer once, under concurrent duplicates on two workers', async () => {
    const expected = Object.fromEntries(ACCOUNTS.map((account) => [account, 100]))
    const committed: string[] = []
    const transfer = async (n) => {
      const input = { from: ACCOUNTS[n % 4]!, to: ACCOUNTS[(n + 1 + (n % 3)) % 4]!, cents: n % 10 ? 1 + (n % 7) : 401 }
      const headers = { ticket: await newTicket(alice) }
      // Two clicks on one form, each sent twice.
      const ids = [`${n}-first`, `${n}-first`, `${n}-second`, `${n}-second`]
      const replies = await Promise.all(ids.map((messageId) => alice.json('transfer', input, { messageId, headers })))
      expect(replies[1].body).to.equal(replies[0].body)
      expect(replies[3].body).to.equal(replies[2].body)
      const ends = [replies[0], replies[2]].map(({ json }) => json.error?.code ?? 'ok')
      expect(ends).to.have.members(n % 10 ? ['ok', 'ticket-used'] : ['insufficient-funds', 'insufficient-funds'])
      if (!ends.includes('ok')) return
      committed.push(ids[2 * ends.indexOf('ok')]!)
      expected[input.from]! -= input.cents
      expected[input.to]! += input.cents
    }
    await Promise.all(Array.from({ length: 50 }, (_, n) => transfer(n)))

    for (const account of ACCOUNTS) {
      expect((await alice.json('balance', { account })).json).to.eql({ cents: expected[account] })
    }
    expect(await site.sql('SELECT sum(cents)::int FROM accounts')).to.eql([{ sum: 400 }])
    await until(async () => (await site.sql('SELECT FROM audit_log')).length >= committed.length)
    expect((await site.sql('SELECT request FROM audit_log')).map(({ request }) => request)).to.have.members(committed)
  })

  it("refuses a transfer without a ticket, and one from another user's account", async () => {
    const input = { from: 'a', to: 'b', cents: 1 }
    expect((await alice.json('transfer', input)).json.error.code).to.equal('ticket-unknown')
    const bob = await site.caller('bob')
    const headers = { ticket: await newTicket(bob) }
    expect((await bob.json('transfer', input, { headers })).json.error.code).to.equal('not-yours')
  })
})
