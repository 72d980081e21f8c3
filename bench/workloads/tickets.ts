import { strictEqual } from 'node:assert'
import { response, times, type Workload, xmlRequest } from './workload.js'

const SCOPES = 50
/** More would be pushed out of the new slot before they are spent. */
const MOST = SCOPES * 1000
const ISSUED =
  /^<response><ticket-issue ticket="([^"]+)" scope="(\w+)" untildate="[\d-]{10}" untiltime="[\d:]{8}" status="ok"\/>/

/** A backlog that issues tickets, and then one that spends them all. */
export const tickets: Workload = async (count, drain, entrant) => {
  await entrant.empty()
  const length = Math.min(MOST, Math.ceil(count / 2))
  const issued = new Map<string, string>()
  await drain(
    times(length, (n) => {
      const scope = `s${n % SCOPES}`
      return xmlRequest('ticket-issue', { scope, timeout: 3600 }, (body) => {
        const [, ticket = '', named] = ISSUED.exec(body) ?? []
        issued.set(ticket, scope)
        return named === scope
      })
    }),
  )
  strictEqual(issued.size, length, 'Tickets must differ')
  await drain(
    [...issued].map(([ticket, scope]) =>
      xmlRequest('ticket-use', { ticket, scope }, response('ticket-use', { ticket, scope, status: 'ok' })),
    ),
  )
}
