import type { Reply } from '../client/reply.js'

/**
 * What became of a line.
 * - `new`, `replayed`: it succeeded, in this run or before it.
 * - `refused`: its refusal is stored. `rejected`: it did not run, and nothing is stored.
 * - `unknown`: it may have run. A rerun finds out.
 * - `held`: it was not sent, because of an earlier line.
 * - `kept-refused`: a journal says that it was refused, so it was not run.
 */
export type LineOutcome = 'new' | 'replayed' | 'refused' | 'rejected' | 'unknown' | 'held' | 'kept-refused'

export interface Result {
  outcome: LineOutcome
  reply?: Reply
  /** Why there is no reply. */
  reason?: string
  /** No line at all can get through, so the run should stop. */
  fatal?: boolean
}

/** Whether a line ended as it should. */
export const isSuccess = (outcome: LineOutcome): boolean =>
  outcome === 'new' || outcome === 'replayed' || outcome === 'kept-refused'

/** Whether a reply tells of an earlier run. */
export const isEarlier = (reply: Reply): boolean => reply.replayed || reply.status === 410

export function resultOf(reply: Reply): Result {
  const { outcome } = reply
  return { reply, outcome: outcome !== 'succeeded' ? outcome : isEarlier(reply) ? 'replayed' : 'new' }
}
