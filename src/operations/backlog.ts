import type { Sql } from '../database/sql.js'

/** Counting stops here, so that asking stays cheap when things are at their worst. */
export const COUNT_LIMIT = 100_000

/** The work that lies in PostgreSQL and not in a queue. */
export interface Backlog {
  parked: number
  /** One-way requests that wait for a retry or for the end of a pause. */
  waiting: number
  outboxUnsent: number
  /** The age of the oldest unsent outbox message. */
  outboxLagSeconds: number
}

const count = (rows: string): string => `(SELECT count(*)::int FROM (SELECT FROM ${rows} LIMIT ${COUNT_LIMIT}) counted)`
const UNSENT = 'reprise_data.outbox WHERE sent_at IS NULL ORDER BY id'

/** Reads the backlog of all workers. Each count is at most `COUNT_LIMIT`. */
export async function readBacklog(sql: Sql): Promise<Backlog> {
  const [backlog] = await sql<Backlog>(`
    SELECT ${count('reprise_data.parked')} AS parked, ${count('reprise_data.waiting')} AS waiting,
      ${count(UNSENT)} AS "outboxUnsent",
      greatest(0, extract(epoch FROM now() - (SELECT created_at FROM ${UNSENT} LIMIT 1)))::float8 AS "outboxLagSeconds"`)
  return backlog!
}
