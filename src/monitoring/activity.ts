// The reading side of samples.ts: what all workers together have been doing.
import type { Sql } from '../postgres/sql.js'
import { readSamples } from '../store/samples.js'
import { type Counts, HEARTBEAT_MS, SAMPLE_MS, type WorkerState } from './samples.js'
import { type OutcomeLabel, OUTCOMES } from './outcome-label.js'

/** A worker that has not reported for this long counts as gone. */
const SILENCE_MS = HEARTBEAT_MS + 3 * SAMPLE_MS
/** The figures of each operation are over this much time. */
const RECENT_MS = 60_000
const MOST_POINTS = 150

/** One worker's report. Times are the database's, in milliseconds since 1970. */
export interface Sample {
  at: number
  spanMs: number
  worker: string
  name: string
  state: WorkerState
  depths: Record<string, number>
  counts: Record<string, Counts>
}

export interface Activity {
  /** The end of each step of the charts, in seconds since 1970. */
  times: number[]
  /** Requests a second in each step. */
  rates: Record<OutcomeLabel, number[]>
  /** Requests in the queues at each step; `null` where no worker told. */
  queued: (number | null)[]
  /** The workers that are reporting. */
  workers: Pick<Sample, 'name' | 'state' | 'depths'>[]
  /** The last minute of each operation that ran, or that a present worker serves. */
  operations: Record<string, Counts>
}

/** Queues' depths as of `time`. Workers that share a queue each tell all of it, so only the latest word counts. */
function depthTracker(samples: readonly Sample[]): (time: number) => number | null {
  const latest = new Map<string, { at: number; depth: number }>()
  let next = 0
  return (time) => {
    for (; next < samples.length && samples[next]!.at <= time; next++) {
      const { at, depths } = samples[next]!
      for (const [queue, depth] of Object.entries(depths)) latest.set(queue, { at, depth })
    }
    const fresh = [...latest.values()].filter(({ at }) => time - at <= SILENCE_MS)
    return fresh.length > 0 ? fresh.reduce((sum, { depth }) => sum + depth, 0) : null
  }
}

function ratesOf(samples: readonly Sample[], ends: readonly number[], stepMs: number): Activity['rates'] {
  const rates = Object.fromEntries(OUTCOMES.map((outcome) => [outcome, ends.map(() => 0)])) as Activity['rates']
  for (const { at, spanMs, counts } of samples) {
    const span = Math.max(spanMs, 1)
    // Workers do not report in step with the chart, so each sample is spread over the steps that it overlaps.
    for (let step = Math.max(0, Math.ceil((at - span - ends[0]!) / stepMs)); step < ends.length; step++) {
      const overlap = Math.min(at, ends[step]!) - Math.max(at - span, ends[step]! - stepMs)
      if (overlap < 0) break
      const weight = (overlap / span) * (1000 / stepMs)
      for (const each of Object.values(counts)) {
        for (const outcome of OUTCOMES) rates[outcome][step]! += (each[outcome] ?? 0) * weight
      }
    }
  }
  return rates
}

/** Sums up samples, given oldest first, over the `windowMs` before `now`. */
export function summarize(samples: readonly Sample[], now: number, windowMs: number): Activity {
  const stepMs = Math.ceil(windowMs / MOST_POINTS / SAMPLE_MS) * SAMPLE_MS
  // The latest moments are left out, for their samples are still to come.
  const last = Math.floor((now - SAMPLE_MS * 1.25) / 1000) * 1000
  const steps = Math.ceil(windowMs / stepMs)
  const ends = Array.from({ length: steps }, (_, step) => last - (steps - 1 - step) * stepMs)
  const present = [...new Map(samples.map((sample) => [sample.worker, sample])).values()].filter(
    ({ at, state }) => state !== 'stopped' && now - at <= SILENCE_MS,
  )
  const operations = new Map<string, Counts>(
    present.flatMap(({ counts }) => Object.keys(counts).map((name) => [name, {}])),
  )
  for (const { counts } of samples.filter(({ at }) => now - at <= RECENT_MS)) {
    for (const [name, each] of Object.entries(counts)) {
      for (const [key, amount] of Object.entries(each) as [keyof Counts, number][]) {
        const sum = operations.get(name) ?? {}
        operations.set(name, { ...sum, [key]: (sum[key] ?? 0) + amount })
      }
    }
  }
  return {
    times: ends.map((end) => end / 1000),
    rates: ratesOf(samples, ends, stepMs),
    queued: ends.map(depthTracker(samples)),
    workers: present.map(({ name, state, depths }) => ({ name, state, depths })),
    operations: Object.fromEntries(operations),
  }
}

/** What all workers did in the last `windowMs`. */
export async function readActivity(sql: Sql, windowMs = RECENT_MS): Promise<Activity> {
  const samples = await readSamples<Sample>(sql, windowMs + SILENCE_MS)
  const [clock] = await sql<{ now: number }>('SELECT (extract(epoch FROM now()) * 1000)::float8 AS now')
  return summarize(samples, clock!.now, windowMs)
}
