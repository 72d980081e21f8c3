import { type Metric, Registry } from 'prom-client'
import { UNKNOWN_OPERATION } from '../core/operation.js'
import type { Gauges } from './gauges.js'
import { type Distribution, OUTCOMES, type Tally } from './tally.js'

export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE

interface Value {
  value: number
  labels: Record<string, string | number>
  metricName?: string
}

const plain = (value: number | undefined): Value[] => (value === undefined ? [] : [{ value, labels: {} }])
const byLabel = (label: string, values: Record<string, number>): Value[] =>
  Object.entries(values).map(([key, value]) => ({ value, labels: { [label]: key } }))

function histogramValues(
  name: string,
  operation: string,
  { bounds, counts, sum }: Distribution,
  unit: number,
): Value[] {
  let count = 0
  const buckets = [...bounds.map((bound) => bound / unit), '+Inf'].map((le, index) => ({
    metricName: `${name}_bucket`,
    labels: { operation, le },
    value: (count += counts[index]!),
  }))
  return [
    ...buckets,
    { metricName: `${name}_sum`, labels: { operation }, value: sum / unit },
    { metricName: `${name}_count`, labels: { operation }, value: count },
  ]
}

/** A worker's metrics, as Prometheus reads them. */
export async function renderMetrics(tally: Tally, gauges: Gauges): Promise<string> {
  const [depths, backlog] = await Promise.all([gauges.depths(), gauges.backlog()])
  const operations = [...tally.operations]
  const registry = new Registry()
  // prom-client's own histogram takes only single observations. Its registry renders whatever has `get`.
  const add = (type: string, suffix: string, help: string, values: Value[]): void => {
    const name = `reprise_${suffix}`
    registry.registerMetric({ name, get: () => ({ name, help, type, values }) } as unknown as Metric)
  }
  const histogram = (suffix: string, help: string, of: 'durationsMs' | 'groupSizes', unit = 1): void => {
    const values = operations.flatMap(([name, each]) => histogramValues(`reprise_${suffix}`, name, each[of], unit))
    add('histogram', suffix, help, values)
  }
  const requests = operations.flatMap(([operation, { outcomes }]) =>
    OUTCOMES.map((outcome) => ({ labels: { operation, outcome }, value: outcomes[outcome] })),
  )
  const retries = operations.map(([operation, each]) => ({ labels: { operation }, value: each.retries }))
  const waiting = (what: 'count' | 'ageSeconds'): Value[] =>
    (backlog?.waitingGroups ?? []).map((group) => ({
      labels: { operation: group.operation || UNKNOWN_OPERATION, reason: group.reason },
      value: group[what],
    }))
  const { user, system } = process.cpuUsage()

  add('counter', 'requests_total', 'Requests answered.', requests)
  histogram('request_duration_seconds', 'From arrival in the worker to the answer.', 'durationsMs', 1000)
  histogram('group_size', 'Requests per transaction.', 'groupSizes')
  add('counter', 'retries_total', 'Requests run again after a transient SQL error.', retries)
  add('counter', 'parked_events_total', 'Requests and messages parked by this worker.', byLabel('cause', tally.parked))
  add('counter', 'replies_lost_total', 'Replies whose queue was gone.', plain(tally.repliesLost))
  add('counter', 'outbox_relayed_total', 'Outbox messages that the broker confirmed.', plain(tally.relayed))
  add('gauge', 'ready', '1 while the worker consumes and reaches the database.', plain(Number(gauges.ready())))
  add('gauge', 'queue_depth', 'Requests in the queue that no worker has fetched.', byLabel('queue', depths))
  add('gauge', 'parked', 'Requests and messages that await an operator.', plain(backlog?.parked))
  add('gauge', 'waiting', 'Deferred requests.', plain(backlog?.waiting))
  add('gauge', 'waiting_requests', 'Deferred requests, by what they wait for.', waiting('count'))
  add('gauge', 'waiting_age_seconds', 'Since the oldest of those was deferred, or first failed.', waiting('ageSeconds'))
  add(
    'gauge',
    'outbox_failing_targets',
    'Targets that the broker takes no messages for.',
    plain(backlog?.failingTargets.length),
  )
  add('gauge', 'outbox_unsent', 'Outbox messages not yet confirmed.', plain(backlog?.outboxUnsent))
  add('gauge', 'outbox_lag_seconds', 'Age of the oldest unsent outbox message.', plain(backlog?.outboxLagSeconds))
  add('counter', 'process_cpu_seconds_total', 'CPU time of the process.', plain((user + system) / 1e6))
  add('gauge', 'process_resident_memory_bytes', 'Memory of the process.', plain(process.memoryUsage.rss()))
  return registry.metrics()
}
