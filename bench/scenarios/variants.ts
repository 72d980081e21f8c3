import { backlog } from '../measure/backlog.js'
import type { Contender, Scenario } from '../scenario.js'
import { notes, orders } from '../workloads/handlers.js'
import { freeLocks, freeLocksInJson } from '../workloads/locks.js'
import { variant } from './contenders.js'

/** Reprise against itself. Each contender is compared with the first. */
const compare = (name: string, title: string, contenders: Contender[]): Scenario => ({
  name,
  title,
  unit: 'requests/s',
  contenders,
  targets: contenders.slice(1).map(({ label }) => ({ of: label, against: contenders[0]!.label })),
  prepare: backlog(freeLocks, 1.5),
})

const SIZES = { '100B': 100, '10KiB': 10 * 1024, '100KiB': 100 * 1024, '1MiB': 1024 * 1024 }

const bodies = (format: 'XML' | 'JSON'): Scenario => ({
  name: `bodies-${format.toLowerCase()}`,
  title: `${format} bodies from 100 bytes to 1 MiB`,
  unit: 'requests/s',
  contenders: Object.entries(SIZES).map(([label, bytes]) => variant(label, { workload: orders(bytes, format) })),
  // Linear, here: in a body a hundred times the size, a byte takes at most half as long again.
  targets: [{ of: '1MiB', against: '10KiB', figure: 'mbPerSecond', least: 0.67 }],
  prepare: backlog(undefined, 1),
})

export const variants: Scenario[] = [
  compare('json-and-metrics', 'general-lock in JSON, and with metrics scraped every second', [
    variant('xml'),
    variant('json', { workload: freeLocksInJson }),
    variant('xml-with-metrics', { env: { REPRISE_HTTP_PORT: '0' } }),
  ]),
  compare('workers', 'general-lock with 1, 2 and 4 workers', [
    variant('1-worker'),
    variant('2-workers', { workers: 2 }),
    variant('4-workers', { workers: 4 }),
  ]),
  compare('outbox', 'A set-based handler that publishes, until the last message has arrived', [
    variant('silent', { workload: notes() }),
    variant('publishing', { workload: notes({ publish: true }) }),
  ]),
  compare('failures', 'A set-based handler with 1% failing requests', [
    variant('none', { workload: notes() }),
    variant('refused', { workload: notes({ failure: 'refusal' }) }),
    variant('invalid', { workload: notes({ failure: 'invalid' }) }),
    variant('throwing', { workload: notes({ failure: 'throw' }) }),
  ]),
  bodies('XML'),
  bodies('JSON'),
]
