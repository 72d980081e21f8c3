import { checkOptions, type RequestInfo, setting, type Step, type TransactionSql } from '../../src/index.js'
import { readName } from '../common/fields.js'
import { asWorker } from '../common/worker-role.js'
import { withIndexPlans } from './index-plans.js'
import { judge, type Use, type Verdict } from './rules.js'
import { find, growUsed, place, type TicketRef, trim } from './slots.js'

/** The size of the used slot. */
export interface UsedSlotOptions {
  /** Spent tickets kept per user and scope. Default: `REPRISE_TICKETS_REMEMBERED`, or 100. */
  remembered?: number
}

/** @throws RangeError unless a slot can have this size. */
export function slotSize(name: string, size: number): number {
  if (Number.isSafeInteger(size) && size >= 1) return size
  throw new RangeError(`${name} must be a whole number from 1 up; got ${size}`)
}

/** The used slot's size, from the options or the settings. */
export const rememberedOf = ({ remembered = setting('ticketsRemembered') }: UsedSlotOptions): number =>
  slotSize('remembered', remembered)

function markSpent(sql: TransactionSql, spent: readonly TicketRef[], remembered: number): void {
  growUsed(sql, spent)
  place(sql, spent)
  trim(sql, spent, 'used', remembered)
}

/** Checks and spends tickets in one locked step. */
export const spend = (sql: TransactionSql, uses: readonly Use[], remembered: number): Promise<Verdict[]> =>
  withIndexPlans(sql, async () => {
    const verdicts = judge(uses, await find(sql, uses), remembered)
    const spent = uses.filter((_, index) => verdicts[index] === 'spent')
    if (spent.length > 0) markSpent(sql, spent, remembered)
    return verdicts
  })

/** The scope whose ticket an attempt is spending right now. Each attempt has a `request` of its own. */
const spending = new WeakMap<RequestInfo, string>()

/**
 * A step that spends the ticket in the request's `ticket` header, or refuses the request. If the handler then fails
 * or refuses, the ticket stays unspent.
 */
export function requireTicket(scope = '', options: UsedSlotOptions = {}): Step {
  checkOptions('requireTicket()', options, { remembered: true })
  const name = readName('scope', scope)
  const remembered = rememberedOf(options)

  return async ({ request, sql }, next) => {
    // The step may be listed both for all operations and for this one.
    if (spending.get(request) === name) return next()
    const aside = <T>(send: () => T | Promise<T>): Promise<T> => asWorker(sql, () => withIndexPlans(sql, send))
    const uses = [{ ticket: request.ticket ?? '', user: request.user, scope: name, recordedAt: request.recordedAt }]
    const [verdict] = judge(uses, await aside(() => find(sql, uses)), remembered)
    if (verdict === 'waived') return next()
    if (verdict !== 'spent') throw verdict
    spending.set(request, name)
    try {
      const result = await next()
      // Only now, so that the user's slots are not locked while the handler works.
      await aside(() => markSpent(sql, uses, remembered))
      return result
    } finally {
      spending.delete(request)
    }
  }
}
