import { backlog } from '../measure/backlog.js'
import { oneAtATime, steadyArrivals } from '../measure/latency.js'
import type { Scenario, Target } from '../scenario.js'
import { transfers } from '../workloads/handlers.js'
import { freeLocks, hotKeys, resends } from '../workloads/locks.js'
import { tickets } from '../workloads/tickets.js'
import { dbos, echo, handTuned, reprise, textbook, variant } from './contenders.js'

const overHandTuned = (bound: Pick<Target, 'least' | 'most'>): Target => ({
  of: 'reprise',
  against: 'hand-tuned',
  ...bound,
})
const lockTargets: Target[] = [
  overHandTuned({ least: 5 }),
  { of: 'reprise', against: 'textbook', least: 12 },
  { of: 'reprise', against: 'echo', least: 0.5 },
]
const shared = variant('reprise-shared', { env: { BENCH_SHARE_TRANSACTION: 'true' } })

const generalLock: Scenario = {
  name: 'general-lock',
  title: 'general-lock backlog, quorum queue',
  unit: 'requests/s',
  contenders: [reprise, handTuned, textbook, dbos, echo],
  targets: [...lockTargets, { of: 'reprise', against: 'dbos' }],
  prepare: backlog(freeLocks),
}

/** What runs when no scenario is named. */
export const headline: Scenario[] = [
  generalLock,
  {
    ...generalLock,
    name: 'general-lock-classic',
    title: 'general-lock backlog, classic queue',
    queueType: 'classic',
    contenders: [reprise, handTuned, textbook, echo],
    targets: lockTargets,
  },
]

const others: Scenario[] = [
  {
    name: 'hot-keys',
    title: 'Lock, test and unlock on 100 hot keys, two workers',
    unit: 'requests/s',
    contenders: [reprise, handTuned].map((contender) => ({ ...contender, workers: 2 })),
    targets: [overHandTuned({ least: 4 })],
    prepare: backlog(hotKeys),
  },
  {
    name: 'resends',
    title: 'Resends of answered requests',
    unit: 'requests/s',
    contenders: [reprise, handTuned],
    targets: [overHandTuned({ least: 4 })],
    prepare: backlog(resends),
  },
  {
    name: 'tickets',
    title: 'Issuing and spending tickets',
    unit: 'requests/s',
    contenders: [reprise, handTuned],
    targets: [overHandTuned({ least: 3 })],
    prepare: backlog(tickets),
  },
  {
    name: 'one-at-a-time',
    title: 'One request at a time, median',
    unit: 'ms',
    contenders: [reprise, handTuned],
    targets: [overHandTuned({ most: 1.15 })],
    tunedAs: 'general-lock',
    prepare: oneAtATime,
  },
  {
    name: 'steady',
    title: "Steady arrivals at 80% of hand-tuned's capacity, p99",
    unit: 'ms',
    contenders: [reprise, handTuned],
    targets: [overHandTuned({ most: 0.5 })],
    tunedAs: 'general-lock',
    prepare: steadyArrivals,
  },
  {
    name: 'handler',
    title: 'A TypeORM handler, distinct rows',
    unit: 'requests/s',
    contenders: [reprise, shared, textbook],
    targets: [
      { of: 'reprise', against: 'textbook', least: 1.3 },
      { of: shared.label, against: 'textbook', least: 2.5 },
    ],
    prepare: backlog(transfers()),
  },
  {
    name: 'handler-contended',
    title: 'A TypeORM handler, 2 of 20 rows',
    unit: 'requests/s',
    contenders: [reprise, shared, textbook],
    targets: [
      { of: 'reprise', against: 'textbook' },
      { of: shared.label, against: 'textbook', least: 1.5 },
    ],
    prepare: backlog(transfers(20)),
  },
]

/** Echo has no database to be far from, and DBOS has no target. */
function delayed(scenario: Scenario): Scenario {
  const stays = (label?: string): boolean => label !== echo.label && label !== dbos.label
  // A handler that waits for round trips is bound by its connections, so it is also shown with the baseline's number.
  const pooled = (scenario.name === 'handler' ? [reprise, shared] : []).map(({ label, env }) =>
    variant(`${label}-pool-64`, { env: { ...env, REPRISE_POOL_SIZE: '64' } }),
  )
  return {
    ...scenario,
    name: `${scenario.name}-2ms`,
    title: `${scenario.title}, database 2 ms away`,
    delays: scenario.name,
    tunedAs: scenario.tunedAs && `${scenario.tunedAs}-2ms`,
    contenders: [...scenario.contenders.filter(({ label }) => stays(label)), ...pooled],
    targets: scenario.targets.filter(({ against }) => stays(against)),
  }
}

export const againstBaselines: Scenario[] = [...headline, ...others, ...[generalLock, ...others].map(delayed)]
