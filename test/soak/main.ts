import { randomInt } from 'node:crypto'
import { Command, Option } from 'commander'
import { flag } from '../../src/cli/flag.js'
import { duration, whole } from '../../src/core/settings.js'
import { activities } from './activities.js'
import { DUPLICATES } from './callers.js'
import { faults } from './faults.js'
import { History } from './history.js'
import { report } from './report.js'
import { startVictims } from './site.js'
import { type Plan, soak } from './soak.js'

const kinds = Object.keys(faults)
const flags = new Command('npm run soak --')
  .description('Runs transfers, locks and tickets through random faults on private servers, and checks the history.')
  .option('--seed <number>', 'fixes the order of faults and the choices of callers (default: random)', flag(whole(0)))
  .option('--requests <count>', 'at least this many different requests', flag(whole(1)), 1_000_000)
  .option('--faults <count>', 'at least this many faults', flag(whole(0)), 100)
  .addOption(new Option('--kinds <name...>', 'only these faults').choices(kinds).default(kinds, 'all'))
  .option('--workers <count>', 'worker processes', flag(whole(2, 16)), 3)
  .option('--actors <count>', 'simulated users at once', flag(whole(1, 2500)), 1500)
  .option('--limit <duration>', 'fail if the run takes longer (default: 30m)', flag(duration))
  .option('--sabotage', 'make the reply table forget, which the checker must notice')
  .option('--folder <path>', "for the history and the workers' logs", '.reprise/soak')
  .option('--check <file>', 'only check the history of an earlier run')
  .parse()
  .opts()

const weights = (table: Record<string, { weight: number }>, names = Object.keys(table)): string =>
  names.map((name) => `${name} ${table[name]!.weight}`).join(', ')

async function run(): Promise<string> {
  const plan = { seed: randomInt(1e9), limitMs: flags.limit ?? duration('30m'), ...flags } as Plan
  plan.onFault = (count, name, sent, atMs) =>
    console.log(`${(atMs / 1000).toFixed(1).padStart(7)} s ${String(sent).padStart(9)} sent  fault ${count}: ${name}`)
  console.log(`Seed ${plan.seed}: ${plan.workers} workers and ${plan.actors} simulated users.
To keep the run short, the mix favours set-based operations: ${weights(activities)}.
The faults favour those that pass quickly, after one of each kind: ${weights(faults, flags.kinds)}.
Beside the clients' own resends, ${DUPLICATES.twin}% of requests are sent twice at once, and ${DUPLICATES.late}% again later.
The first worker meets every fault but kill and restart, so that its memory can be watched throughout.`)
  const servers = await startVictims()
  const started = Date.now()
  const file = await soak(servers, plan).finally(() => servers.close())
  console.log(`Seed ${plan.seed} ran for ${Math.round((Date.now() - started) / 1000)} s. Its history is in ${file}.`)
  return file
}

process.exit(report(await History.read(flags.check ?? (await run()))) ? 0 : 1)
