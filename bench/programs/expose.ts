import { Session } from 'node:inspector/promises'

/** Milliseconds on a clock that all processes of this machine share. */
export const now = (): number => Number(process.hrtime.bigint()) / 1e6

/** What a worker is told before each round. */
export interface Start {
  queue: string
  queueType: 'quorum' | 'classic'
  /** These two are for baselines. Reprise keeps its defaults. */
  pool: number
  prefetch: number
}

const inspector = new Session()

const common = {
  usage() {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
    return { cpuUs: userCPUTime + systemCPUTime, rssMb: process.memoryUsage.rss() / 1e6, peakMb: maxRSS * 1.024e-3 }
  },
  async startProfile() {
    inspector.connect()
    await inspector.post('Profiler.enable')
    await inspector.post('Profiler.setSamplingInterval', { interval: 250 })
    await inspector.post('Profiler.start')
  },
  async stopProfile() {
    const { profile } = await inspector.post('Profiler.stop')
    inspector.disconnect()
    return profile
  },
}

export type Commands = Record<string, (argument: never) => unknown>
export type Common = typeof common

/** What every contender's worker obeys. The process outlives `stop`, so that it stays warm between rounds. */
export type WorkerCommands = {
  /** Resolves with the time from which it has been consuming. */
  start(start: Start): Promise<number>
  stop(): Promise<void>
}

/** Lets the benchmark call these functions of a child process. A failure ends the process, and so the benchmark. */
export function expose<Own extends Commands>(own: Own): Own {
  const commands: Commands = { ...common, ...own }
  process.on('disconnect', () => process.exit())
  process.on('message', ([id, name, argument]: [number, string, never]) => {
    void Promise.resolve(commands[name]!(argument)).then((result) => process.send!([id, result]))
  })
  process.send!([0])
  return own
}
