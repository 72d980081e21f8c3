import type { Sql } from '../core/sql.js'
import { type OutboxBacklog, readOutboxBacklog } from '../store/outbox.js'
import { countParked } from '../store/parked.js'
import { summarizeWaiting, type WaitingGroup } from '../store/waiting/status.js'

/** The work that lies in PostgreSQL and not in a queue. */
export interface Backlog {
  parked: number
  /** Deferred requests, and what they wait for. */
  waiting: number
  waitingGroups: WaitingGroup[]
  outboxUnsent: number
  /** The age of the oldest unsent outbox message. */
  outboxLagSeconds: number
  failingTargets: OutboxBacklog['failing']
}

/** Reads the backlog of all workers. Each count is at most `COUNT_LIMIT`. */
export async function readBacklog(sql: Sql): Promise<Backlog> {
  const [parked, waitingGroups, outbox] = await Promise.all([
    countParked(sql),
    summarizeWaiting(sql),
    readOutboxBacklog(sql),
  ])
  return {
    parked,
    waiting: waitingGroups.reduce((sum, { count }) => sum + count, 0),
    waitingGroups,
    outboxUnsent: outbox.unsent,
    outboxLagSeconds: outbox.lagSeconds,
    failingTargets: outbox.failing,
  }
}
