import { checkOptions, type Handler, handler, isRefusal, setting } from '../../src/index.js'
import { readName, readText, readTimeout, schemaOf } from '../common/fields.js'
import { type Until, UNTIL_OPTIONS, untilFormat, type UntilOptions } from '../common/until.js'
import { issue } from './issue.js'
import { purgeTickets } from './purge.js'
import { rememberedOf, slotSize, spend, type UsedSlotOptions } from './spend.js'

/** Options of the ticket operations. */
export interface TicketOptions extends UntilOptions, UsedSlotOptions {
  /** Unspent tickets per user and scope. Default: `REPRISE_TICKETS_OUTSTANDING`, or 1,000. */
  outstanding?: number
}

/** What a caller sends to ticket-issue. */
export interface TicketIssueRequest {
  scope?: string
  /** The ticket's lifetime in seconds. Default, also for 0: an hour. */
  timeout?: string | number
}

/** What a caller sends to ticket-use. */
export interface TicketUseRequest {
  ticket: string
  scope?: string
}

/** The reply of ticket-use. */
export interface TicketUseReply {
  ticket: string
  scope: string
  status: 'ok'
}

/** The reply of ticket-issue. */
export interface TicketIssueReply extends TicketUseReply, Until {}

type IssueInput = { scope: string; lifetimeMs: number }
type UseInput = Required<TicketUseRequest>

/** The ticket operations by name. */
export type TicketHandlers = {
  'ticket-issue': Handler<TicketIssueRequest, TicketIssueReply, IssueInput>
  'ticket-use': Handler<TicketUseRequest, TicketUseReply, UseInput>
}

const defaultLifetimeMs = 3_600_000

/** The handlers of ticket-issue and ticket-use, to spread into those given to `serve`. */
export function ticketHandlers(options: TicketOptions = {}): TicketHandlers {
  checkOptions('ticketHandlers()', options, { ...UNTIL_OPTIONS, remembered: true, outstanding: true })
  const until = untilFormat(options)
  const remembered = rememberedOf(options)
  const outstanding = slotSize('outstanding', options.outstanding ?? setting('ticketsOutstanding'))
  return {
    'ticket-issue': handler({
      input: schemaOf<TicketIssueRequest, IssueInput>(['scope', 'timeout'], ({ scope, timeout }) => ({
        scope: readName('scope', scope),
        lifetimeMs: readTimeout(timeout) || defaultLifetimeMs,
      })),
      isolation: 'READ COMMITTED',
      purge: purgeTickets,
      async runMany(requests, { sql }) {
        const wishes = requests.map(({ input, request }) => ({ user: request.user, ...input }))
        return (await issue(sql, wishes, outstanding)).map(({ ticket, scope, expiresAt }): TicketIssueReply => {
          const { untildate, untiltime } = until(expiresAt)
          return { ticket, scope, untildate, untiltime, status: 'ok' }
        })
      },
    }),
    'ticket-use': handler({
      input: schemaOf<TicketUseRequest, UseInput>(['ticket', 'scope'], ({ ticket, scope }) => ({
        ticket: readText('ticket', ticket),
        scope: readName('scope', scope),
      })),
      isolation: 'READ COMMITTED',
      orderingKey: ({ ticket }) => `reprise.ticket ${ticket}`,
      purge: purgeTickets,
      async runMany(requests, { sql }) {
        const uses = requests.map(({ input: { ticket, scope }, request: { user, recordedAt } }) => ({
          ticket,
          scope,
          user,
          recordedAt,
        }))
        const verdicts = await spend(sql, uses, remembered)
        return uses.map(({ ticket, scope }, index) => {
          const verdict = verdicts[index]
          return isRefusal(verdict) ? verdict : { ticket, scope, status: 'ok' as const }
        })
      },
    }),
  }
}
