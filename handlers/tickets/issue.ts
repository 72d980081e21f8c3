import { randomUUID } from 'node:crypto'
import type { TransactionSql } from '../../src/index.js'
import { withIndexPlans } from './index-plans.js'
import { growNew, place, type TicketRef, trim } from './slots.js'

/** Issues a ticket for each wish, in order. Where a new slot grows past `outstanding`, its oldest tickets go. */
export const issue = (
  sql: TransactionSql,
  wishes: readonly { user: number; scope: string; lifetimeMs: number }[],
  outstanding: number,
): Promise<(TicketRef & { expiresAt: number })[]> =>
  withIndexPlans(sql, async () => {
    const drawn = wishes.map(({ user, scope, lifetimeMs }) => ({ ticket: randomUUID(), user, scope, lifetimeMs }))
    const [now, fullest] = await growNew(sql, drawn)
    const issued = drawn.map(({ ticket, user, scope, lifetimeMs }) => ({
      ticket,
      user,
      scope,
      expiresAt: now + lifetimeMs,
    }))
    place(sql, issued)
    if (fullest > outstanding) trim(sql, issued, 'new', outstanding)
    return issued
  })
