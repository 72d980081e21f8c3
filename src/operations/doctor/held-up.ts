import type { Sql } from '../../database/sql.js'
import { COUNT_LIMIT, readBacklog } from '../backlog.js'
import { listPaused } from '../pause.js'
import { type Finding, orElse, warning } from './finding.js'

const MOST_LAG_SECONDS = 60

const BLOCKERS = `
  SELECT ahead AS pid, count(*)::int AS waiting
  FROM pg_stat_activity, unnest(pg_blocking_pids(pid)) ahead
  WHERE datname = current_database() AND wait_event_type = 'Lock' AND query_start < now() - interval '1 second'
  GROUP BY 1 ORDER BY 2 DESC LIMIT 3`

/** Whether anything in the database holds work up just now. */
export async function checkHeldUp(sql: Sql): Promise<Finding[]> {
  const blockers = await sql<{ pid: number; waiting: number }>(BLOCKERS)
  const findings = blockers.map(({ pid, waiting }) =>
    warning(
      `PostgreSQL process ${pid} holds a lock that others have waited over a second for: ${waiting} of them.`,
      `Find it in pg_stat_activity. To end its transaction: SELECT pg_terminate_backend(${pid});`,
    ),
  )
  for (const { operation, pausedAt } of await listPaused(sql)) {
    findings.push(
      warning(`The operation ${operation} has been paused since ${pausedAt}.`, `reprise resume ${operation}`),
    )
  }
  const { parked, outboxLagSeconds } = await readBacklog(sql)
  const count = parked < COUNT_LIMIT ? parked : `${COUNT_LIMIT} or more`
  if (parked > 0) findings.push(warning(`Parked requests and messages: ${count}.`, 'reprise parked list'))
  if (outboxLagSeconds > MOST_LAG_SECONDS) {
    const remedy = 'See that a worker runs, and that the broker has no memory or disk alarm.'
    findings.push(warning(`The oldest unsent outbox message is ${Math.round(outboxLagSeconds)} s old.`, remedy))
  }
  return orElse(findings, 'Nothing is blocked, paused or parked, and the outbox keeps up.')
}
