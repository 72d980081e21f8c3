import { ok, strictEqual } from 'node:assert'
import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createReadStream } from 'node:fs'
import { open, readFile, rm, writeFile } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import { environment } from '../child.js'
import type { Entrant } from '../entrant.js'
import { warmUp } from '../measure/backlog.js'
import { median } from '../measure/statistics.js'
import { CLI, inOutput } from '../paths.js'
import type { commands } from '../programs/caller.js'
import { now } from '../programs/expose.js'
import { checkLocked, lockInput } from '../programs/lock-input.js'
import type { Round, Scenario } from '../scenario.js'
import { freeLocksInJson } from '../workloads/locks.js'
import { times } from '../workloads/workload.js'
import { variant } from './contenders.js'

const BARE = 'amqplib'
const OUTPUT = inOutput('command.out')

/** Runs Node from its start to its exit, with standard output in a file. */
async function runNode(entrant: Entrant, args: string[]): Promise<{ ms: number; peakMb: number }> {
  const output = await open(OUTPUT, 'w')
  const preload = pathToFileURL(inOutput('programs/peak-memory.js')).href
  const started = now()
  const child = spawn(process.execPath, ['--import', preload, ...args], {
    env: environment({ ...entrant.env, REPRISE_QUEUE: entrant.queues.requests }),
    stdio: ['ignore', output.fd, 'pipe', 'pipe'],
  })
  const [peak, complaint] = await Promise.all([
    text(child.stdio[3] as Readable),
    text(child.stderr!),
    once(child, 'exit'),
  ])
  const ms = now() - started
  await output.close()
  strictEqual(child.exitCode, 0, `${args.join(' ')} failed: ${complaint}`)
  return { ms, peakMb: Number(peak) }
}

/** Rounds of a calling process, with Reprise's client or with bare amqplib, against one worker. */
async function calling(entrant: Entrant, load: { inFlight: number; count?: number; seconds?: number }): Promise<Round> {
  const caller = await entrant.spawn<typeof commands>('caller')
  const bare = entrant.contender.label === BARE
  return async () => {
    await entrant.empty()
    return entrant.serving(async () => {
      const before = await caller.call('usage')
      const { count, ms } = await caller.call('run', { ...load, bare, queue: entrant.queues.requests })
      const { cpuUs, peakMb } = await caller.call('usage')
      return { value: (count * 1000) / ms, requests: count, callerUs: (cpuUs - before.cpuUs) / count, peakMb }
    })
  }
}

const client = (name: string, inFlight: number): Scenario => ({
  name,
  title: `The client against bare amqplib, ${inFlight.toLocaleString('en')} in flight`,
  unit: 'requests/s',
  contenders: [variant('client'), variant(BARE)],
  targets: [{ of: 'client', against: BARE }],
  async prepare(entrant, { scale }) {
    const round = await calling(entrant, { inFlight, seconds: 1.5 * scale })
    await round()
    return round
  },
})

async function replayOnce(entrant: Entrant, count: number): ReturnType<Round> {
  const file = inOutput('replay.jsonl')
  const lines = times(count, (n) => `${JSON.stringify({ operation: 'general-lock', input: lockInput(n) })}\n`)
  await writeFile(file, lines.join(''))
  await entrant.empty()
  const { ms, peakMb } = await entrant.serving(() => runNode(entrant, [CLI, 'replay', file, '--batch', randomUUID()]))
  let n = 0
  for await (const line of createInterface(createReadStream(OUTPUT))) checkLocked(n++, JSON.parse(line).reply)
  strictEqual(n, count, 'Lines of output')
  await Promise.all([rm(file), rm(OUTPUT)])
  return { value: (count * 1000) / ms, requests: count, peakMb }
}

/** Replay's time is the whole command's, with its start and its check of the input. That of amqplib is the calls' alone. */
const replay = (name: string, lines: number, rest: Pick<Scenario, 'targets' | 'rounds'>): Scenario => ({
  name,
  title: `Replay of ${lines.toLocaleString('en')} lines against bare amqplib`,
  unit: 'requests/s',
  contenders: [variant('replay'), variant(BARE)],
  async prepare(entrant, { scale }) {
    const count = Math.ceil(lines * scale)
    await warmUp(entrant, freeLocksInJson)
    if (entrant.contender.label === BARE) return calling(entrant, { inFlight: 2000, count })
    return () => replayOnce(entrant, count)
  },
  ...rest,
})

const COMMANDS: Record<string, [args: string[], prints: RegExp]> = {
  node: [['--print', '1'], /^1/],
  help: [[CLI, '--help'], /Usage: reprise/],
  send: [[CLI, 'send', 'general-lock', 'id=7'], /lock="False" status="ok"/],
}

const startUp: Scenario = {
  name: 'start-up',
  title: 'From start to exit: bare Node, reprise --help and reprise send',
  unit: 'ms',
  contenders: Object.keys(COMMANDS).map((label) => variant(label)),
  targets: ['help', 'send'].map((of) => ({ of, against: 'node' })),
  prepare: async (entrant) => () =>
    entrant.serving(async () => {
      const [args, prints] = COMMANDS[entrant.contender.label]!
      const runs: number[] = []
      while (runs.length < 3) {
        runs.push((await runNode(entrant, args)).ms)
        ok(prints.test(await readFile(OUTPUT, 'utf8')), `${args.join(' ')} must print ${prints}`)
      }
      return { value: median(runs) }
    }),
}

export const callers: Scenario[] = [
  client('client-one', 1),
  client('client-many', 1000),
  startUp,
  replay('replay-small', 5000, { targets: [{ of: 'replay', against: BARE }] }),
  replay('replay', 1_000_000, {
    rounds: 1,
    targets: [
      { of: 'replay', against: BARE, least: 0.7 },
      { of: 'replay', figure: 'peakMb', most: 400 },
    ],
  }),
]
