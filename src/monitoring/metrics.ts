import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { Events } from '../core/events.js'
import { UNKNOWN_OPERATION } from '../core/operation.js'
import { PARK_CAUSES } from '../core/park-causes.js'
import type { Gauges } from './gauges.js'
import { outcomeOf, OUTCOMES } from './outcome-label.js'

export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE

const DURATION_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]
const GROUP_BUCKETS = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]

const named = (registry: Registry, name: string, help: string, labelNames: string[] = []) => ({
  name: `reprise_${name}`,
  help,
  labelNames,
  registers: [registry],
})

/** Starts counting a worker's events. The returned function renders its metrics, as Prometheus reads them. */
export function startMetrics(events: Events, operations: readonly string[], gauges: Gauges): () => Promise<string> {
  const counted = countEvents(events, operations)
  return async () => Registry.merge([counted, await readGauges(gauges)]).metrics()
}

function countEvents(events: Events, operations: readonly string[]): Registry {
  const registry = new Registry()
  const counter = (name: string, help: string, ...labels: string[]): Counter =>
    new Counter(named(registry, name, help, labels))
  const histogram = (name: string, help: string, buckets: number[]): Histogram =>
    new Histogram({ ...named(registry, name, help, ['operation']), buckets })
  const requests = counter('requests_total', 'Requests answered.', 'operation', 'outcome')
  const durations = histogram('request_duration_seconds', 'From arrival in the worker to the answer.', DURATION_BUCKETS)
  const groupSizes = histogram('group_size', 'Requests per transaction.', GROUP_BUCKETS)
  const retries = counter('retries_total', 'Requests run again after a transient SQL error.', 'operation')
  const parked = counter('parked_events_total', 'Requests and messages parked by this worker.', 'cause')
  const repliesLost = counter('replies_lost_total', 'Replies whose queue was gone.')
  const relayed = counter('outbox_relayed_total', 'Outbox messages that the broker confirmed.')

  // Every series starts at zero, for an alert on an increase would miss the first of one that was absent.
  for (const cause of Object.keys(PARK_CAUSES)) parked.inc({ cause }, 0)
  for (const operation of [...operations, UNKNOWN_OPERATION]) {
    for (const outcome of OUTCOMES) requests.inc({ operation, outcome }, 0)
    retries.inc({ operation }, 0)
    durations.zero({ operation })
    groupSizes.zero({ operation })
  }

  events
    .on('answered', (request) => {
      const { operation = UNKNOWN_OPERATION, durationMs } = request
      requests.inc({ operation, outcome: outcomeOf(request) })
      durations.observe({ operation }, durationMs / 1000)
    })
    .on('group', (operation, size) => groupSizes.observe({ operation: operation ?? UNKNOWN_OPERATION }, size))
    .on('retried', (operation, size) => retries.inc({ operation: operation ?? UNKNOWN_OPERATION }, size))
    .on('parked', (cause) => parked.inc({ cause }))
    .on('replyLost', () => repliesLost.inc())
    .on('relayed', (count) => relayed.inc(count))
  return registry
}

/** A new registry for each scrape, so that what a server cannot tell now is absent, and not stale or zero. */
async function readGauges(gauges: Gauges): Promise<Registry> {
  const [depths, backlog] = await Promise.all([gauges.depths(), gauges.backlog()])
  const registry = new Registry()
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge(named(registry, name, help, labels))

  const { user, system } = process.cpuUsage()
  new Counter(named(registry, 'process_cpu_seconds_total', 'CPU time of the process.')).inc((user + system) / 1e6)
  gauge('process_resident_memory_bytes', 'Memory of the process.').set(process.memoryUsage.rss())
  gauge('ready', '1 while the worker consumes and reaches the database.').set(Number(gauges.ready()))
  const depth = gauge('queue_depth', 'Requests in the queue that no worker has fetched.', 'queue')
  for (const [queue, count] of Object.entries(depths)) depth.set({ queue }, count)
  if (!backlog) return registry

  gauge('parked', 'Requests and messages that await an operator.').set(backlog.parked)
  gauge('waiting', 'Deferred requests.').set(backlog.waiting)
  const waiting = gauge('waiting_requests', 'Deferred requests, by what they wait for.', 'operation', 'reason')
  const age = gauge('waiting_age_seconds', 'Since the oldest was deferred, or first failed.', 'operation', 'reason')
  for (const { operation, reason, count, ageSeconds } of backlog.waitingGroups) {
    const labels = { operation: operation || UNKNOWN_OPERATION, reason }
    waiting.inc(labels, count)
    age.set(labels, ageSeconds)
  }
  gauge('outbox_failing_targets', 'Targets that the broker takes no messages for.').set(backlog.failingTargets.length)
  gauge('outbox_unsent', 'Outbox messages not yet confirmed.').set(backlog.outboxUnsent)
  gauge('outbox_lag_seconds', 'Age of the oldest unsent outbox message.').set(backlog.outboxLagSeconds)
  return registry
}
