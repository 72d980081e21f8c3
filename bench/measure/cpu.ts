import { readdirSync, readFileSync } from 'node:fs'
import type { Entrant } from '../entrant.js'
import { sum } from './statistics.js'

const TICK_US = 10_000

/** Microseconds of CPU, by figure. A server's are missing unless it is a private one, on Linux. */
export type Cpu = Record<string, number | undefined>

/** The CPU time of a process and of its children, living or ended. */
function familyUs(pid: number | undefined): number | undefined {
  if (pid === undefined || process.platform !== 'linux') return undefined
  const ticks = readdirSync('/proc').map((entry) => {
    try {
      const stat = /^\d+$/.test(entry) ? readFileSync(`/proc/${entry}/stat`, 'utf8') : ''
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
      return Number(entry) === pid || Number(fields[1]) === pid ? sum(fields.slice(11, 15).map(Number)) : 0
    } catch {
      // It has ended since the listing.
      return 0
    }
  })
  return sum(ticks) * TICK_US
}

async function cpuSoFar({ workers, stage, delay }: Entrant): Promise<Cpu> {
  const usages = await Promise.all(workers.map((worker) => worker.call('usage')))
  return {
    workerUs: sum(usages.map(({ cpuUs }) => cpuUs)),
    postgresUs: familyUs(stage.servers.postgres?.pid),
    brokerUs: familyUs(stage.servers.rabbit?.pid),
    proxyUs: (await delay?.proxy.call('usage'))?.cpuUs,
  }
}

/** Starts counting. The function returned gives the CPU time since, divided among some requests. */
export async function countCpu(entrant: Entrant): Promise<(requests: number) => Promise<Cpu>> {
  const before = await cpuSoFar(entrant)
  return async (requests) => {
    const after = Object.entries(await cpuSoFar(entrant))
    return Object.fromEntries(after.map(([name, us]) => [name, us && (us - before[name]!) / requests]))
  }
}
