import { mkdirSync, writeFileSync } from 'node:fs'
import { Argument, Command, InvalidArgumentError } from 'commander'
import { printTable } from '../src/cli/table.js'
import { compilePrograms } from './child.js'
import { inCheckout, inOutput } from './paths.js'
import { chart } from './report/chart.js'
import { markdown } from './report/markdown.js'
import { keepResult, readResults, type Results } from './report/results.js'
import { figureRows, number, remarks, shareRows, targetRows } from './report/rows.js'
import { measure, tuneBaselines } from './run.js'
import type { Scenario } from './scenario.js'
import { againstBaselines, headline } from './scenarios/against-baselines.js'
import { callers } from './scenarios/callers.js'
import { large } from './scenarios/large.js'
import { variants } from './scenarios/variants.js'
import { openStage, type Stage } from './stage.js'

interface Flags {
  list?: boolean
  report?: boolean
  tune?: boolean
  profile?: boolean
  rounds?: number
  scale: number
  only?: string[]
  results?: string
}

const scenarios = [...againstBaselines, ...variants, ...callers, ...large]

function positive(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text)
  throw new InvalidArgumentError('Give a number above 0.')
}

const command = new Command('npm run bench --')
  .description('Times Reprise beside other workers. Without a scenario, it runs the two general-lock backlogs.')
  .addArgument(new Argument('[scenario...]').choices(['all', ...scenarios.map(({ name }) => name)]))
  .option('--list', 'list the scenarios and their contenders')
  .option('--rounds <count>', 'rounds for each contender (default: 3, or 1 for a million requests)', positive)
  .option('--scale <factor>', 'multiply every size and duration', positive, 1)
  .option('--only <contenders>', 'run only these, with commas', (text) => text.split(','))
  .option('--profile', "profile Reprise's worker in one more round")
  .option('--tune', "search the baselines' pools and prefetches, and keep the best in bench/tuning.json")
  .option('--report', 'print the kept results as Markdown, and draw docs/performance.svg')
  .option('--results <file>', 'default: .reprise/bench/results.json, or trial.json there with --scale or --only')
  .parse()
const flags = command.opts<Flags>()
const resultsFile = flags.results ?? inOutput(flags.scale === 1 && !flags.only ? 'results.json' : 'trial.json')

function report(): void {
  const results = readResults(resultsFile)
  if (Object.keys(results).length === 0) command.error(`There are no results in ${resultsFile}. Run a scenario first.`)
  const charted = againstBaselines.filter(({ unit, delays }) => unit === 'requests/s' && !delays)
  writeFileSync(inCheckout('docs/performance.svg'), chart(charted, results))
  process.stdout.write(markdown(scenarios, results))
}

function print(scenario: Scenario, results: Results): void {
  const result = results[scenario.name]!
  printTable(figureRows(scenario, result))
  for (const { Comparison, Measured, Target, Verdict } of targetRows(scenario, results)) {
    console.log(`  ${Comparison}: ${Measured}${Target && ` (target ${Target}: ${Verdict})`}`)
  }
  for (const { label, profile } of result.entries) {
    if (!profile) continue
    console.log(`${label} was busy for ${number(profile.busyPercent)}% of the time. Its profile is in ${inOutput()}.`)
    printTable(shareRows('Package', profile.packages))
    printTable(shareRows('Function', profile.functions))
  }
  console.log(`  ${remarks(result)}`)
}

function contendersOf({ contenders, tunedAs }: Scenario): Scenario['contenders'] {
  const named = contenders.filter(({ label }) => flags.only?.includes(label) ?? true)
  return flags.tune ? named.filter(({ program }) => program !== 'reprise' && !tunedAs) : named
}

async function runOne(stage: Stage, scenario: Scenario): Promise<void> {
  console.log(`\n${scenario.name}: ${scenario.title}`)
  const started = Date.now()
  try {
    if (flags.tune) await tuneBaselines(stage, scenario, contendersOf(scenario))
    else {
      const result = await measure(stage, scenario, contendersOf(scenario), flags)
      print(scenario, keepResult(resultsFile, scenario.name, result))
    }
    console.log(`  Took ${Math.round((Date.now() - started) / 1000)} s.`)
  } catch (error) {
    console.error(error)
    process.exitCode = 1
  }
}

async function run(names: string[]): Promise<void> {
  const named = scenarios.filter(({ name }) => names.includes('all') || names.includes(name))
  const chosen = (names.length > 0 ? named : headline).filter((scenario) => contendersOf(scenario).length > 0)
  if (chosen.length === 0) command.error('These scenarios have no such contender. See --list.')
  mkdirSync(inOutput(), { recursive: true })
  compilePrograms()
  const stage = await openStage(flags.scale)
  try {
    console.log(`${stage.setting.Hardware}\nRabbitMQ ${stage.setting.RabbitMQ}\nPostgreSQL ${stage.setting.PostgreSQL}`)
    console.log('Columns in µs are CPU time per request.')
    for (const scenario of chosen) await runOne(stage, scenario)
  } finally {
    await stage.close()
  }
  // A failed round may have left a timer behind.
  process.exit()
}

if (flags.list) {
  printTable(
    scenarios.map(({ name, title, contenders }) => ({ name, title, contenders: contenders.map(({ label }) => label) })),
  )
} else if (flags.report) report()
else await run(command.args)
