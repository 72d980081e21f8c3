import { expect } from 'chai'
import * as fc from 'fast-check'
import { purgeTickets, ticketHandlers } from '../../handlers/tickets/index.js'
import { rowsRead, useDirect } from '../locks/direct.js'

describe('tickets in groups', () => {
  const db = useDirect()
  const { 'ticket-issue': issue, 'ticket-use': use } = ticketHandlers({ remembered: 3, outstanding: 4 })
  const hour = 3600
  const clear = () => db.sql('DELETE FROM reprise_data.tickets; DELETE FROM reprise_data.ticket_slots')
  const pass = (seconds) =>
    db.sql(`UPDATE reprise_data.tickets SET expires_at = expires_at - $1 * interval '1s'`, [seconds])
  const stored = async () => (await db.sql('SELECT ticket::text FROM reprise_data.tickets')).map(({ ticket }) => ticket)
  const issued = async (count, user = 1, handler = issue) =>
    (
      await db.run(
        handler,
        Array.from({ length: count }, () => ({ user })),
      )
    ).map(({ ticket }) => ({ user, ticket }))
  const verdicts = (replies) => replies.map((reply) => reply.status ?? reply)
  beforeEach(clear)

  /** The two slots as lists, one request at a time. */
  function model() {
    const owners = new Map()
    let now = 0
    const slotsOf = ({ user, scope }) => {
      const key = JSON.stringify([user, scope])
      return owners.get(key) ?? owners.set(key, { fresh: [], used: [] }).get(key)
    }
    return {
      issue(request, ticket) {
        const slots = slotsOf(request)
        slots.fresh = [...slots.fresh, { ticket, end: now + request.timeout }].slice(-4)
      },
      use(request) {
        const slots = slotsOf(request)
        if (slots.used.includes(request.ticket)) return 'ticket-used'
        const found = slots.fresh.find(({ ticket }) => ticket === request.ticket)
        if (!found) return 'ticket-unknown'
        if (found.end <= now) return 'ticket-expired'
        slots.fresh = slots.fresh.filter((each) => each !== found)
        slots.used = [...slots.used, found.ticket].slice(-3)
        return 'ok'
      },
      pass: (seconds) => (now += seconds),
      purge: () => owners.forEach((slots) => (slots.fresh = slots.fresh.filter(({ end }) => end > now - 24 * hour))),
      tickets: () => [...owners.values()].flatMap(({ fresh, used }) => [...fresh.map(({ ticket }) => ticket), ...used]),
    }
  }

  it('answers random histories, grouped at random, as a one-at-a-time model does', async () => {
    const owner = { user: fc.constantFrom(1, 1, 1, 2), scope: fc.constantFrom('', '', '"ž\\,}') }
    const round = fc.record({
      issues: fc.array(fc.record({ ...owner, timeout: fc.constantFrom(5 * hour, 105 * hour) }), { minLength: 1 }),
      uses: fc.array(fc.record({ back: fc.nat(11), other: fc.option(fc.record(owner), { freq: 2 }) }), {
        minLength: 1,
        maxLength: 24,
        size: 'max',
      }),
      seconds: fc.constantFrom(0, 0, 10 * hour, 30 * hour),
      purge: fc.boolean(),
    })
    const seen = new Set()
    const history = fc.asyncProperty(fc.array(round, { maxLength: 8, size: 'max' }), async (rounds) => {
      await clear()
      const expected = model()
      const all = []
      for (const { issues, uses, seconds, purge } of rounds) {
        for (const [index, { ticket }] of (await db.run(issue, issues)).entries()) {
          expected.issue(issues[index], ticket)
          all.unshift({ ...issues[index], ticket })
        }
        expected.pass(seconds)
        await pass(seconds)
        if (purge) {
          expected.purge()
          while ((await purgeTickets(db.sql, 2)) === 2);
        }
        const group = uses.map(({ back, other }) => ({ ...all[back % all.length], ...other }))
        const answers = verdicts(await db.run(use, group))
        expect(answers).to.eql(group.map((each) => expected.use(each)))
        expect(await stored()).to.have.members(expected.tickets())
        answers.forEach((answer) => seen.add(answer))
      }
    })
    await fc.assert(history, { seed: 7, numRuns: 60 })
    expect([...seen]).to.have.members(['ok', 'ticket-used', 'ticket-unknown', 'ticket-expired'])
  })

  it('spends each ticket once, and keeps its counters right, under groups in opposite orders', async () => {
    const roomy = ticketHandlers()['ticket-issue']
    const tickets = [...(await issued(50, 1, roomy)), ...(await issued(50, 2, roomy))]
    const groups = [tickets, tickets.toReversed(), tickets.slice(25, 75), tickets.slice(40).toReversed()]
    const [replies] = await Promise.all([
      Promise.all(groups.map((group) => db.run(use, group))),
      db.run(roomy, [{ user: 2 }, { user: 1 }]),
    ])
    expect(verdicts(replies.flat()).filter((verdict) => verdict === 'ok')).to.have.length(100)
    const sizes = await db.sql('SELECT size::text FROM reprise_data.ticket_slots ORDER BY user_id, used')
    expect(sizes.map(({ size }) => size)).to.eql(['1', '3', '1', '3'])
    expect(await stored()).to.have.length(8)
  })

  it('neither waits for a ticket that is being spent, nor drops another in its stead', async () => {
    const [oldest, ...others] = await issued(4)
    const spender = await db.begin()
    await spender.sql('SELECT FROM reprise_data.tickets WHERE ticket = $1 FOR UPDATE', [oldest.ticket])
    const [newest] = await issued(1)
    expect(verdicts(await db.runIn(spender, use, [oldest]))).to.eql(['ok'])
    await spender.commit()
    expect(verdicts(await db.run(use, [...others, newest]))).to.eql(['ok', 'ok', 'ok', 'ok'])
  })

  it("passes a journal's ticket that has since expired or was never issued here, but none that is used", async () => {
    const [known] = await issued(1)
    await pass(2 * hour)
    const uses = [known, { user: 1, ticket: crypto.randomUUID() }, known]
    const replies = await db.run(
      use,
      uses.map((each) => ({ ...each, recordedAt: '2020-01-01T00:00:00.000000Z' })),
    )
    expect(verdicts(replies)).to.eql(['ok', 'ok', 'ticket-used'])
    expect(await stored()).to.eql([known.ticket])
  })

  it('purges a ticket a day after it expired, and then its empty slot', async () => {
    await issued(3)
    await pass(24 * hour)
    expect(await purgeTickets(db.sql, 10)).to.equal(0)
    await pass(2 * hour)
    expect([await purgeTickets(db.sql, 2), await purgeTickets(db.sql, 10)]).to.eql([2, 2])
    expect(await db.sql('SELECT FROM reprise_data.tickets UNION ALL SELECT FROM reprise_data.ticket_slots')).to.eql([])
  })

  it('reads a few rows per request from full slots, although it was prepared on empty tables', async () => {
    const large = ticketHandlers({ remembered: 1000, outstanding: 1000 })
    await db.sql('VACUUM ANALYZE reprise_data.tickets, reprise_data.ticket_slots')
    const transaction = await db.begin()
    const cycle = async (count, user = () => 1) => {
      const wishes = Array.from({ length: 2 * count }, (_, index) => ({ user: user(index) }))
      const replies = await db.runIn(transaction, large['ticket-issue'], wishes)
      const uses = replies.map(({ ticket }, index) => ({ ...wishes[index], ticket })).slice(count)
      await db.runIn(transaction, large['ticket-use'], uses)
    }
    for (let count = 0; count < 8; count++) await cycle(1)
    await cycle(500, (index) => 2 + index)
    for (const count of [1000, 500, 1, 1, 1]) await cycle(count)
    const before = await rowsRead(transaction.sql)
    await cycle(1)
    const read = (await rowsRead(transaction.sql)) - before
    const [{ enable_seqscan }] = await transaction.sql('SHOW enable_seqscan')
    await transaction.rollback()
    expect(read).to.be.within(1, 100)
    expect(enable_seqscan).to.equal('on')
  })
})
