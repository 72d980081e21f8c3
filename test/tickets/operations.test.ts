import { expect } from 'chai'
import { TicketEntity, ticketHandlers } from '../../handlers/tickets/index.js'
import { createDataSource } from '../../src/index.js'
import { expectReply, formats, numberedCallers } from '../locks/wire.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('ticket-issue and ticket-use', () => {
  const site = useSite()
  const unknown = { status: 403, code: 'ticket-unknown' }
  const used = { status: 409, code: 'ticket-used' }
  let alice, bob, dataSource

  before(async () => {
    dataSource = await createDataSource({ url: site.databaseUrl, entities: [TicketEntity] }).initialize()
  })
  after(() => dataSource.destroy())
  beforeEach(async () => {
    await site.sql('TRUNCATE reprise_data.tickets, reprise_data.ticket_slots')
    ;({ alice, bob } = await numberedCallers(site, 'alice', 'bob'))
    await site.serve({ handlers: ticketHandlers({ remembered: 3, outstanding: 2, timeZone: 'Asia/Tokyo' }) })
  })

  for (const [format, ask] of Object.entries(formats)) {
    describe(`in ${format}`, () => {
      const scope = 'edit'
      const issue = async (input = {}) => (await ask(alice, 'ticket-issue', { scope, ...input })).fields.ticket
      const use = (ticket, properties?) => ask(alice, 'ticket-use', { ticket, scope }, properties)

      it('issues a ticket for its timeout, or else for an hour', async () => {
        for (const [input, seconds] of [
          [{ scope, timeout: 600 }, 600],
          [{ timeout: 0 }, 3600],
          [{}, 3600],
        ]) {
          const reply = await ask(alice, 'ticket-issue', input)
          const { ticket, untildate, untiltime } = reply.fields
          expectReply(reply, 200, { ticket, scope: input.scope ?? '', untildate, untiltime, status: 'ok' })
          const left = (Date.parse(`${untildate}T${untiltime}+09:00`) - Date.now()) / 1000
          expect(left).to.be.within(seconds - 20, seconds)
        }
        for (const input of [{ timeout: -1 }, { timeout: 'soon' }, { scope: 'x'.repeat(256) }]) {
          expect(await ask(alice, 'ticket-issue', input)).to.include({ status: 400, code: 'bad-request' })
        }
      })

      it('spends it once, and replays that to a resend', async () => {
        const ticket = await issue()
        expectReply(await use(ticket, { messageId: ticket }), 200, { ticket, scope, status: 'ok' })
        expect(await use(ticket)).to.include(used)
        const resend = await use(ticket, { messageId: ticket })
        expectReply(resend, 200, { ticket, scope, status: 'ok' })
        expect(resend.headers.replayed).to.equal(true)
      })

      it('knows no ticket that is missing, made up or of another user or scope, and creates nothing', async () => {
        const ticket = await issue()
        const rows = () =>
          site.sql(
            'SELECT * FROM reprise_data.tickets FULL JOIN reprise_data.ticket_slots USING (user_id, scope, used)',
          )
        const before = await rows()
        expect(await ask(alice, 'ticket-use', { scope })).to.include(unknown)
        for (const madeUp of ['', 'x', 5, crypto.randomUUID()]) expect(await use(madeUp)).to.include(unknown)
        expect(await ask(bob, 'ticket-use', { ticket, scope })).to.include(unknown)
        expect(await ask(alice, 'ticket-use', { ticket })).to.include(unknown)
        expect(await rows()).to.eql(before)
        expect((await use(ticket)).status).to.equal(200)
      })

      it('refuses a ticket past its time', async () => {
        const ticket = await issue({ timeout: 0.01 })
        await until(async () => (await site.sql('SELECT FROM reprise_data.tickets WHERE expires_at < now()')).length)
        expect(await use(ticket)).to.include({ status: 403, code: 'ticket-expired' })
      })

      it('drops the oldest ticket of a full new slot', async () => {
        const tickets = [await issue(), await issue(), await issue()]
        expect((await Promise.all(tickets.map((ticket) => use(ticket)))).map(({ status }) => status)).to.eql([
          403, 200, 200,
        ])
      })

      it('moves tickets through the slots with N = 3', async () => {
        const tickets = []
        const draw = async () => tickets.push(await issue())
        const spend = async (number) => expect((await use(tickets[number - 1])).status).to.equal(200)
        async function expectSlots(fresh, spent) {
          const rows = await dataSource.manager.find(TicketEntity, { order: { position: 'ASC' } })
          const slot = (used) => rows.filter((row) => row.used === used).map((row) => tickets.indexOf(row.ticket) + 1)
          expect([slot(false), slot(true).toReversed()]).to.eql([fresh, spent])
        }
        await draw()
        await expectSlots([1], [])
        await draw()
        await expectSlots([1, 2], [])
        await spend(1)
        await expectSlots([2], [1])
        expect(await use(tickets[0])).to.include(used)
        for (const number of [2, 3]) {
          await draw()
          await spend(number)
        }
        await draw()
        await expectSlots([4, 5], [3, 2, 1])
        expect(await use(tickets[0])).to.include(used)
        await spend(4)
        await expectSlots([5], [4, 3, 2])
        expect(await use(tickets[0])).to.include(unknown)
      })
    })
  }
})
