import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { median } from '../measure/statistics.js'
import type { Sample } from '../scenario.js'
import type { Tuning } from '../tuning.js'
import type { ProfileSummary } from './profile.js'

/** One contender's rounds. */
export interface Entry {
  label: string
  samples: Sample[]
  tuning?: Tuning
  profile?: ProfileSummary
}

/** One run of a scenario. */
export interface Result {
  at: string
  scale: number
  setting: Record<string, string>
  /** What the delay proxy added to an idle round trip. */
  addedMs?: number
  entries: Entry[]
}

/** By the scenario's name. */
export type Results = Record<string, Result | undefined>

export const readResults = (file: string): Results => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {})

/** Replaces one scenario's result in a file, and returns all that it then holds. */
export function keepResult(file: string, name: string, result: Result): Results {
  const results = { ...readResults(file), [name]: result }
  writeFileSync(file, JSON.stringify(results, null, 1))
  return results
}

/** The median of a figure over the rounds, if it was measured. */
export function figureOf(entry: Entry | undefined, figure = 'value'): number | undefined {
  const values = entry?.samples.flatMap((sample) => sample[figure] ?? []) ?? []
  return values.length > 0 ? median(values) : undefined
}
