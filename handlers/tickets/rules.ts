import { Refusal } from '../../src/index.js'
import { type Found, ownerText, refText, type TicketRef } from './slots.js'

// A refusal holds nothing of its request, and making an Error costs more than spending a ticket.
const unknown = new Refusal('ticket-unknown', 'There is no such ticket for this user and scope', { status: 403 })
const expired = new Refusal('ticket-expired', 'The ticket has expired', { status: 403 })
const used = new Refusal('ticket-used', 'The ticket has been used already', { status: 409 })

/** A request that shows a ticket. */
export interface Use extends TicketRef {
  /** Set in a journal's replay, for a request that passed when it first ran. */
  readonly recordedAt: string | undefined
}

/** `waived` passes without spending anything. */
export type Verdict = 'spent' | 'waived' | Refusal

/** Judges uses of tickets as if one by one, in order. */
export function judge(
  uses: readonly Use[],
  { found, now }: { found: ReadonlyMap<string, Found>; now: number },
  remembered: number,
): Verdict[] {
  /** How many tickets each owner has spent in this group, and as which of them each ticket was spent. */
  const spentBy = new Map<string, number>()
  const spentAs = new Map<string, number>()

  return uses.map((use) => {
    const [key, owner] = [refText(use), ownerText(use)]
    const ticket = found.get(key)
    // A replayed ticket-issue draws another ticket, so the recorded one is not to be found.
    if (!ticket) return use.recordedAt ? 'waived' : unknown
    const spent = spentBy.get(owner) ?? 0
    const position = ticket.behind === null ? spentAs.get(key) : -ticket.behind
    if (position !== undefined) return spent - position < remembered ? used : unknown
    if (ticket.expiresAt !== null && ticket.expiresAt <= now && !use.recordedAt) return expired
    spentBy.set(owner, spent + 1)
    spentAs.set(key, spent + 1)
    return 'spent'
  })
}
