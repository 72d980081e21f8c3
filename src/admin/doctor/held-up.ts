import type { Sql } from '../../postgres/sql.js'
import { COUNT_LIMIT } from '../../store/select.js'
import type { WaitingGroup } from '../../store/waiting/status.js'
import { readBacklog } from '../backlog.js'
import { listPaused } from '../../store/paused.js'
import { type Finding, orElse, warning } from './finding.js'

const MOST_LAG_SECONDS = 60
const TARGETS_SHOWN = 5

const BLOCKERS = `
  SELECT ahead AS pid, count(*)::int AS waiting
  FROM pg_stat_activity, unnest(pg_blocking_pids(pid)) ahead
  WHERE datname = current_database() AND wait_event_type = 'Lock' AND query_start < now() - interval '1 second'
  GROUP BY 1 ORDER BY 2 DESC LIMIT 3`

/** Retries and what is held back are always worth a word. A plain backlog is once it is old. */
function explainWaiting({ operation, reason, count, since, ageSeconds, lastError }: WaitingGroup): Finding | [] {
  const those = `Requests${operation && ` of ${operation}`}`
  const show = 'See one with "reprise replies show ID".'
  if (reason === 'retry') {
    const why = lastError === null ? '' : ` The oldest last failed with: ${JSON.stringify(lastError)}.`
    return warning(
      `${those} have been retried since ${since}: ${count}.${why}`,
      `Mend that, or they are parked in the end. ${show}`,
    )
  }
  if (reason === 'key') {
    const remedy = `They go on once the first of their key has succeeded, or is discarded if it is parked. ${show}`
    return warning(`${those} have been held back by their ordering key since ${since}: ${count}.`, remedy)
  }
  if (reason === 'crash') {
    return warning(`${those} were in progress when workers crashed or froze: ${count}.`, "See the workers' logs.")
  }
  if (reason === 'paused' || ageSeconds <= MOST_LAG_SECONDS) return []
  const remedy =
    reason === 'busy'
      ? 'Add workers or connections, or make the handler faster.'
      : 'See that a worker serves their queue.'
  return warning(`${those} have waited for their turn since ${since}: ${count}.`, remedy)
}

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
  const { parked, waitingGroups, outboxLagSeconds, failingTargets } = await readBacklog(sql)
  findings.push(...waitingGroups.flatMap(explainWaiting))
  const count = parked < COUNT_LIMIT ? parked : `${COUNT_LIMIT} or more`
  if (parked > 0) findings.push(warning(`Parked requests and messages: ${count}.`, 'reprise parked list'))
  for (const { exchange, routingKey, unsent, since, error } of failingTargets.slice(0, TARGETS_SHOWN)) {
    const target = `exchange ${JSON.stringify(exchange)}, routing key ${JSON.stringify(routingKey)}`
    findings.push(
      warning(
        `Outbox messages for ${target} have waited since ${since}: ${unsent}. ${error}`,
        'Mend that queue. Other targets are not held up.',
      ),
    )
  }
  if (failingTargets.length > TARGETS_SHOWN) {
    findings.push(
      warning(`More outbox targets are failing: ${failingTargets.length - TARGETS_SHOWN}.`, "See the workers' logs."),
    )
  }
  if (outboxLagSeconds > MOST_LAG_SECONDS) {
    const remedy = 'See that a worker runs, and that the broker has no memory or disk alarm.'
    findings.push(warning(`The oldest unsent outbox message is ${Math.round(outboxLagSeconds)} s old.`, remedy))
  }
  return orElse(findings, 'Nothing is blocked, paused or parked, and the outbox keeps up.')
}
