import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import type { Sql } from '../postgres/sql.js'
import type { Events } from '../core/events.js'
import { UNKNOWN_OPERATION } from '../core/operation.js'
import { errorFields, type Logger } from '../core/logger.js'
import { unlessLate } from '../core/timeout.js'
import { addSample } from '../store/samples.js'
import type { Gauges } from './gauges.js'
import { type OutcomeLabel, outcomeOf, OUTCOMES } from './outcome-label.js'

/** How often a busy worker reports. */
export const SAMPLE_MS = 2000
/** How often an idle worker reports. */
export const HEARTBEAT_MS = 10_000
const STOP_WAIT_MS = 1000

export type WorkerState = 'ready' | 'not ready' | 'stopped'

/** An operation's requests by outcome, and the sum of their durations. Zeros are left out. */
export type Counts = Partial<Record<OutcomeLabel | 'durationMs', number>>

/** Each operation's totals from now on. */
function countRequests(events: Events, operations: readonly string[]): Map<string, Counts> {
  const totals = new Map([...operations, UNKNOWN_OPERATION].map((name): [string, Counts] => [name, {}]))
  events.on('answered', (request) => {
    const [counts, outcome] = [totals.get(request.operation ?? UNKNOWN_OPERATION)!, outcomeOf(request)]
    counts[outcome] = (counts[outcome] ?? 0) + 1
    counts.durationMs = (counts.durationMs ?? 0) + request.durationMs
  })
  return totals
}

function growth(now: Counts, before: Counts = {}): Counts {
  const grown = [...OUTCOMES, 'durationMs' as const].map((key) => [key, (now[key] ?? 0) - (before[key] ?? 0)] as const)
  return Object.fromEntries(grown.filter(([, amount]) => amount > 0))
}

/** Writes what this worker has done to the database, where a console finds the samples of all workers. */
export function startSampling(
  events: Events,
  operations: readonly string[],
  gauges: Gauges,
  sql: Sql,
  logger: Logger,
): { stop(): Promise<void> } {
  const running = countRequests(events, operations)
  const identity = { worker: randomUUID(), name: `${hostname()}:${process.pid}` }
  let written = { totals: new Map<string, Counts>(), text: '', at: -Infinity }
  let spanStart = performance.now()
  let warned = false
  let underWay: Promise<void> | undefined

  async function sample(stopped: boolean): Promise<void> {
    const depths = JSON.stringify(stopped ? {} : await gauges.depths())
    const state: WorkerState = stopped ? 'stopped' : gauges.ready() ? 'ready' : 'not ready'
    const at = performance.now()
    const totals = structuredClone(running)
    const grown = [...totals].map(([name, now]) => [name, growth(now, written.totals.get(name))] as const)
    const counts = JSON.stringify(Object.fromEntries(grown))
    const text = state + depths + counts
    const idle = text === written.text && grown.every(([, each]) => Object.keys(each).length === 0)
    if (!idle || at - written.at >= HEARTBEAT_MS) {
      await addSample(sql, { ...identity, state, spanMs: Math.ceil(at - spanStart), depths, counts })
      written = { totals, text, at }
      warned = false
    }
    spanStart = at
  }

  // The worker itself logs that the database is away. Any other cause is worth one warning.
  const failed = (error: unknown): void => {
    const isNews = !warned && gauges.ready()
    warned ||= isNews
    logger[isNews ? 'warn' : 'debug'](errorFields(error), 'A sample for the console was not written')
  }

  // After a failure the next sample covers both spans.
  const tick = (): void => {
    underWay ??= sample(false)
      .catch(failed)
      .finally(() => (underWay = undefined))
  }
  const timer = setInterval(tick, SAMPLE_MS).unref()
  tick()

  return {
    async stop() {
      clearInterval(timer)
      const last = Promise.resolve(underWay).then(() => sample(true))
      await unlessLate(STOP_WAIT_MS, last)
    },
  }
}
