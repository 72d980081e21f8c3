import { expect } from 'chai'
import { requireTicket, ticketHandlers } from '../../handlers/tickets/index.js'
import { handler, Refusal } from '../../src/index.js'
import { formats, numberedCallers } from '../locks/wire.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('requireTicket', () => {
  const site = useSite()
  let alice, letGo

  async function run({ end }, { db }) {
    await db.query('INSERT INTO edits DEFAULT VALUES')
    if (end === 'throw') throw new Error('Broken')
    if (end === 'refuse') throw new Refusal('no', 'No')
    if (end === 'wait') await new Promise((resolve) => (letGo = resolve))
    return (await db.query('SHOW enable_seqscan'))[0]
  }
  const handlers = {
    ...ticketHandlers(),
    own: handler({ steps: [requireTicket('edit')], run }),
    shared: handler({ steps: [requireTicket('edit')], run, shareTransaction: true }),
    twice: handler({ steps: [requireTicket('edit'), requireTicket('edit')], run }),
  }
  const issue = async (scope = 'edit') => (await alice.json('ticket-issue', { scope })).json.ticket
  const edit = (operation, ticket, input = {}, properties = {}) =>
    formats.JSON(alice, operation, input, { headers: ticket ? { ticket } : {}, ...properties })
  const edits = async () => (await site.sql('SELECT FROM edits')).length

  before(() => site.sql('CREATE TABLE edits (id serial)'))
  beforeEach(async () => {
    await site.sql('TRUNCATE edits, reprise_data.tickets, reprise_data.ticket_slots')
    ;({ alice } = await numberedCallers(site, 'alice'))
    await site.serve({ handlers })
  })

  for (const operation of ['own', 'shared']) {
    it(`lets one of many submissions through, and replays it (${operation} transaction)`, async () => {
      const ticket = await issue()
      const submit = () => Promise.all([1, 2, 3, 4].map((n) => edit(operation, ticket, {}, { messageId: `${n}` })))
      const replies = await submit()
      expect(replies.map(({ code }) => code)).to.have.members([undefined, 'ticket-used', 'ticket-used', 'ticket-used'])
      expect(replies.find(({ status }) => status === 200).json).to.eql({ enable_seqscan: 'on' })
      expect((await submit()).map(({ json }) => json)).to.eql(replies.map(({ json }) => json))
      expect(await edits()).to.equal(1)
    })

    it(`leaves the ticket unspent if the handler fails or refuses (${operation} transaction)`, async () => {
      const ticket = await issue()
      expect((await edit(operation, ticket, { end: 'throw' })).status).to.equal(500)
      expect((await edit(operation, ticket, { end: 'refuse' })).code).to.equal('no')
      expect((await edit(operation, ticket)).status).to.equal(200)
      expect(await edits()).to.equal(1)
    })
  }

  it('refuses a request without a good ticket of its scope', async () => {
    for (const ticket of [undefined, 'x', await issue('other')]) {
      expect(await edit('own', ticket)).to.include({ status: 403, code: 'ticket-unknown' })
    }
    const ticket = await issue()
    await site.sql('UPDATE reprise_data.tickets SET expires_at = now()')
    expect(await edit('own', ticket)).to.include({ status: 403, code: 'ticket-expired' })
    expect(await edits()).to.equal(0)
  })

  it("does not hold up the user's other tickets while a handler works", async () => {
    const slow = edit('own', await issue(), { end: 'wait' })
    await until(() => letGo)
    expect((await edit('own', await issue())).status).to.equal(200)
    letGo()
    expect((await slow).status).to.equal(200)
  })

  it('spends once if it is listed twice', async () => {
    expect((await edit('twice', await issue())).status).to.equal(200)
    const slots = await site.sql('SELECT size::integer FROM reprise_data.ticket_slots ORDER BY used')
    expect(slots).to.eql([{ size: 0 }, { size: 1 }])
  })
})
