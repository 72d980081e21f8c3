import { writeFileSync } from 'node:fs'
import { installDbos } from './child.js'
import { Entrant } from './entrant.js'
import { type Delay, startDelay } from './measure/delay.js'
import { inOutput } from './paths.js'
import { type ProfileSummary, summarise } from './report/profile.js'
import type { Result } from './report/results.js'
import type { Contender, Round, Sample, Scenario } from './scenario.js'
import type { Stage } from './stage.js'
import { keepTuning, tune } from './tuning.js'

interface Ready {
  entrant: Entrant
  round: Round
}

/** Starts and warms the contenders, hands them to `work`, and removes all that they had. */
async function withField<T>(
  stage: Stage,
  scenario: Scenario,
  contenders: Contender[],
  work: (field: Ready[], delay?: Delay) => Promise<T>,
): Promise<T> {
  if (contenders.some(({ program }) => program === 'dbos')) installDbos()
  const delay = scenario.delays ? await startDelay(stage.servers.databaseUrl) : undefined
  const entrants = contenders.map((contender) => new Entrant(stage, scenario, contender, delay))
  try {
    const opened = await Promise.allSettled(entrants.map((entrant) => entrant.open()))
    for (const outcome of opened) if (outcome.status === 'rejected') throw outcome.reason
    const field: Ready[] = []
    for (const entrant of entrants) field.push({ entrant, round: await scenario.prepare(entrant, stage) })
    return await work(field, delay)
  } finally {
    await Promise.all(entrants.map((entrant) => entrant.close()))
    await delay?.proxy.close()
  }
}

/** In a round of its own, since the profiler slows the worker. */
async function profile({ entrant, round }: Ready): Promise<ProfileSummary> {
  const profiles: Parameters<typeof summarise>[0] = []
  entrant.onProfile = (taken) => profiles.push(taken)
  await round()
  const name = `${entrant.scenario.name}.${entrant.contender.label}`
  for (const [index, taken] of profiles.entries()) {
    writeFileSync(inOutput(`${name}${index ? `.${index + 1}` : ''}.cpuprofile`), JSON.stringify(taken))
  }
  return summarise(profiles)
}

/** Runs the contenders in turn, round after round, each round starting with another. */
export const measure = (
  stage: Stage,
  scenario: Scenario,
  contenders: Contender[],
  options: { rounds?: number; profile?: boolean },
): Promise<Result> =>
  withField(stage, scenario, contenders, async (field, delay) => {
    const samples = field.map((): Sample[] => [])
    for (let turn = 0; turn < (options.rounds ?? scenario.rounds ?? 3); turn++) {
      for (const step of field.keys()) {
        const index = (turn + step) % field.length
        await delay?.proxy.call('meanHold')
        const sample = await field[index]!.round()
        samples[index]!.push({ ...sample, heldMs: await delay?.proxy.call('meanHold') })
      }
    }
    const entries: Result['entries'] = []
    for (const [index, ready] of field.entries()) {
      const { contender, tuning } = ready.entrant
      const isReprise = contender.program === 'reprise'
      entries.push({
        label: contender.label,
        samples: samples[index]!,
        tuning: isReprise ? undefined : tuning,
        profile: isReprise && options.profile ? await profile(ready) : undefined,
      })
    }
    return {
      at: new Date().toISOString(),
      scale: stage.scale,
      setting: stage.setting,
      addedMs: delay?.addedMs,
      entries,
    }
  })

/** Searches the baselines' pools and prefetches. */
export const tuneBaselines = (stage: Stage, scenario: Scenario, baselines: Contender[]): Promise<void> =>
  withField(stage, scenario, baselines, async (field) => {
    for (const { entrant, round } of field) {
      await tune(entrant, round)
      keepTuning(scenario, entrant.contender, entrant.tuning)
    }
  })
