import { expect } from 'chai'
import { ticketHandlers } from '../../handlers/tickets/index.js'
import { numberedCallers, race } from '../locks/wire.js'
import { useSite } from '../support/site.js'

describe('one ticket at two workers at once', () => {
  const site = useSite()

  it('passes at one, and is a double submission at the other', async () => {
    const { alice } = await numberedCallers(site, 'alice')
    const issuer = await site.serve({ handlers: ticketHandlers() })
    const { ticket } = (await alice.json('ticket-issue', {})).json
    await issuer.stop()

    const use = (properties) => alice.json('ticket-use', { ticket }, properties)
    const replies = await race(site, 'SELECT FROM reprise_data.tickets FOR UPDATE', [use, use])
    expect(replies.map(({ json }) => json.status ?? json.error.code)).to.have.members(['ok', 'ticket-used'])
  })
})
