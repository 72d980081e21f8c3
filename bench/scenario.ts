import type { Entrant } from './entrant.js'
import type { Stage } from './stage.js'
import type { Workload } from './workloads/workload.js'

/** One bar of a comparison. */
export interface Contender {
  label: string
  program: 'reprise' | 'echo' | 'hand-tuned' | 'textbook' | 'dbos'
  /** Default 1. */
  workers?: number
  env?: Record<string, string>
  nodeFlags?: string[]
  /** Default: the scenario's. */
  workload?: Workload
}

/** What one round measured, by the figure's name. `value` is the figure in the scenario's unit. */
export type Sample = { value: number } & Record<string, number | undefined>

/** Runs and checks one round. */
export type Round = () => Promise<Sample>

/** A bound on a contender's figure, or on its ratio to another's. Without a bound, the ratio is only shown. */
export interface Target {
  of: string
  against?: string
  /** Default: `value`. */
  figure?: string
  least?: number
  most?: number
}

/** A comparison. */
export interface Scenario {
  name: string
  title: string
  unit: 'requests/s' | 'ms' | 'MB' | 'bytes'
  contenders: Contender[]
  targets: Target[]
  /** Sets a contender up, warms it, and returns its round. */
  prepare(entrant: Entrant, stage: Stage): Promise<Round>
  /** Default: quorum. */
  queueType?: 'quorum' | 'classic'
  /** The scenario that this one repeats with a slow network to the database. */
  delays?: string
  /** The scenario whose pools and prefetches its baselines take. Default: its own. */
  tunedAs?: string
  /** For a scenario too long to repeat, unless `--rounds` asks for it. */
  rounds?: number
}
