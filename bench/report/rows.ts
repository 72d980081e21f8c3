import type { Scenario, Target } from '../scenario.js'
import type { ProfileSummary } from './profile.js'
import { figureOf, type Result, type Results } from './results.js'

export type Row = Record<string, string>

const FIGURES: Record<string, string> = {
  requests: 'Requests',
  rate: 'Requests/s',
  arrivals: 'Arrivals/s',
  mbPerSecond: 'MB/s',
  medianMs: 'Median ms',
  p99Ms: 'p99 ms',
  workerUs: 'Worker µs',
  postgresUs: 'PostgreSQL µs',
  brokerUs: 'Broker µs',
  callerUs: 'Caller µs',
  proxyUs: 'Proxy µs',
  heldMs: 'Proxy hold ms',
  peakMb: 'Peak MB',
  growth: 'Last quarter / second',
  purged: 'Bodies purged',
  keyBytes: 'Key alone, compacted',
}

/** Three digits, or all those before the point. */
export const number = (value: number | undefined): string =>
  value?.toLocaleString('en', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 }) ?? ''

/** A row for each contender, with the medians of its rounds. */
export function figureRows({ unit }: Scenario, { entries }: Result): Row[] {
  const measured = Object.keys(FIGURES).filter((name) => entries.some((entry) => figureOf(entry, name) !== undefined))
  return entries.map((entry) => {
    const values = entry.samples.map(({ value }) => value)
    const { label, tuning } = entry
    return {
      Contender: label,
      [unit]: number(figureOf(entry)),
      ...(values.length > 1 && { Range: `${number(Math.min(...values))}–${number(Math.max(...values))}` }),
      ...Object.fromEntries(measured.map((name) => [FIGURES[name], number(figureOf(entry, name))])),
      ...(entries.some((each) => each.tuning) && {
        'Pool, prefetch': tuning ? `${label === 'echo' ? 'none' : tuning.pool}, ${tuning.prefetch}` : 'defaults',
      }),
    }
  })
}

function measuredFor({ of, against, figure }: Target, result: Result | undefined): number | undefined {
  const find = (label: string): number | undefined =>
    figureOf(
      result?.entries.find((entry) => entry.label === label),
      figure,
    )
  const [own, other] = [find(of), against === undefined ? 1 : find(against)]
  return own === undefined || other === undefined ? undefined : own / other
}

/** A row for each target that the results can judge. With a delay, a ratio must also hold its value without one. */
export function targetRows(scenario: Scenario, results: Results): Row[] {
  return scenario.targets.flatMap((target) => {
    const value = measuredFor(target, results[scenario.name])
    if (value === undefined) return []
    const { of, against, figure, least, most } = target
    const suffix = against ? '×' : figure ? '' : ` ${scenario.unit}`
    const row = (bound: number | undefined, remark = ''): Row => ({
      Comparison: `${of}${against ? ` / ${against}` : ''}${figure ? `, ${FIGURES[figure]}` : ''}`,
      Measured: number(value) + suffix,
      Target: bound === undefined ? '' : `${most === undefined ? '≥' : '≤'} ${number(bound)}${suffix}${remark}`,
      Verdict: bound === undefined ? '' : (most === undefined ? value >= bound : value <= bound) ? 'met' : 'missed',
    })
    const bound = least ?? most
    const undelayed = scenario.delays && bound ? measuredFor(target, results[scenario.delays]) : undefined
    return undelayed ? [row(bound), row(undelayed, ', as without the delay')] : [row(bound)]
  })
}

/** What a reader must know beside a scenario's figures. */
export function remarks({ scale, addedMs, entries }: Result): string {
  const rounds = entries[0]!.samples.length
  return [
    rounds === 1 ? 'One round.' : `Medians of ${rounds} interleaved rounds.`,
    scale === 1 ? [] : `Sizes and durations were scaled by ${scale}.`,
    addedMs === undefined ? [] : `The proxy added ${number(addedMs)} ms to an idle round trip.`,
  ]
    .flat()
    .join(' ')
}

/** The rows of one of a profile's two lists. */
export const shareRows = (heading: string, shares: ProfileSummary['packages']): Row[] =>
  shares.map(([name, percent]) => ({ [heading]: name, 'Self time': `${percent.toFixed(1)}%` }))
