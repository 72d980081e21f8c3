import type { Answered } from '../core/events.js'

/** How a request ended: 200, a stored reply, 4xx, 500 or 503. */
export const OUTCOMES = ['ok', 'replayed', 'refused', 'failed', 'unavailable'] as const
export type OutcomeLabel = (typeof OUTCOMES)[number]

export function outcomeOf({ status, replayed }: Answered): OutcomeLabel {
  if (replayed) return 'replayed'
  if (status < 500) return status < 400 ? 'ok' : 'refused'
  return status === 503 ? 'unavailable' : 'failed'
}
