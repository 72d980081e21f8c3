import { readFileSync, writeFileSync } from 'node:fs'
import { inCheckout } from './paths.js'
import type { Contender, Round, Scenario } from './scenario.js'

/** A baseline's connections and prefetch, for each of its workers. */
export interface Tuning {
  pool: number
  prefetch: number
}

const FILE = inCheckout('bench/tuning.json')
const POOLS = [2, 4, 8, 16, 32, 64]
const PREFETCHES = [32, 128, 512, 2000]
const UNTUNED: Tuning = { pool: 16, prefetch: 512 }

const table = JSON.parse(readFileSync(FILE, 'utf8')) as Record<string, Tuning>
const keyOf = (scenario: Scenario, { program }: Contender): string => `${scenario.tunedAs ?? scenario.name} ${program}`

/** The best that `--tune` has found. */
export const tuningOf = (scenario: Scenario, contender: Contender): Tuning =>
  table[keyOf(scenario, contender)] ?? UNTUNED

/** Keeps a tuning in bench/tuning.json. */
export function keepTuning(scenario: Scenario, contender: Contender, tuning: Tuning): void {
  table[keyOf(scenario, contender)] = tuning
  const lines = Object.entries(table).map(
    ([key, { pool, prefetch }]) => `  "${key}": { "pool": ${pool}, "prefetch": ${prefetch} }`,
  )
  writeFileSync(FILE, `{\n${lines.sort().join(',\n')}\n}\n`)
}

/** Tries each pool, and then each prefetch with the best pool. Leaves the fastest in `entrant.tuning`. */
export async function tune(entrant: { tuning: Tuning; contender: Contender }, round: Round): Promise<void> {
  const pools = entrant.contender.program === 'echo' ? [] : POOLS.map((pool) => ({ pool }))
  // Or else the first candidates would run on colder code than the last.
  await round()
  for (const changes of [pools, PREFETCHES.map((prefetch) => ({ prefetch }))]) {
    const base = entrant.tuning
    let best = { tuning: base, value: 0 }
    for (const change of changes) {
      const tuning = (entrant.tuning = { ...base, ...change })
      if ('pool' in change) tuning.prefetch = Math.max(tuning.prefetch, tuning.pool * 2)
      const { value } = await round()
      console.log(
        `  ${entrant.contender.label}: pool ${tuning.pool}, prefetch ${tuning.prefetch}: ${value.toFixed(0)}/s`,
      )
      if (value > best.value) best = { tuning, value }
    }
    entrant.tuning = best.tuning
  }
}
