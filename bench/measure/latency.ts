import { setTimeout as sleep } from 'node:timers/promises'
import { Entrant } from '../entrant.js'
import { now } from '../programs/expose.js'
import type { Round, Sample } from '../scenario.js'
import { freeLocks, takeLock } from '../workloads/locks.js'
import { checkReply, type Request } from '../workloads/workload.js'
import { warmUp } from './backlog.js'
import { countCpu } from './cpu.js'
import { median, quantile } from './statistics.js'

const SECONDS = 2
/** Before the timed part, so that a worker that has just subscribed can settle. */
const LEAD_IN_SECONDS = 0.4

/** Either so many requests are always open, or they leave at a fixed rate, whatever comes back. */
type Pace = { inFlight: number } | { perSecond: number }

/** Takes locks from running workers. Each latency counts from the time at which its request was meant to leave. */
async function live(entrant: Entrant, pace: Pace): Promise<Sample & { medianMs: number; p99Ms: number }> {
  const { queues, stage, contender } = entrant
  await entrant.empty()
  return entrant.serving(async () => {
    const cpuSince = await countCpu(entrant)
    const open = new Map<string, Request & { at: number }>()
    const latencies: number[] = []
    let [sent, from, end] = [0, Infinity, Infinity]
    const scheduled = 'perSecond' in pace ? Math.ceil(pace.perSecond * (LEAD_IN_SECONDS + SECONDS) * stage.scale) : 0
    const send = (at: number): void => {
      const request = { ...takeLock(sent++), at }
      open.set(request.id, request)
      queues.send(request)
    }

    await queues.read(
      queues.replies,
      (reply) => {
        const arrived = now()
        const { at } = checkReply(open, reply, contender.program === 'echo')
        if (at >= from) latencies.push(arrived - at)
        if ('inFlight' in pace && (arrived < end || latencies.length === 0)) send(now())
        return open.size === 0 && sent >= scheduled
      },
      async () => {
        const start = now()
        from = start + LEAD_IN_SECONDS * 1000 * stage.scale
        end = from + SECONDS * 1000 * stage.scale
        if ('inFlight' in pace) while (sent < pace.inFlight) send(now())
        else {
          const due = (): number => start + (sent * 1000) / pace.perSecond
          for (; sent < scheduled; await sleep(1)) while (sent < scheduled && due() <= now()) send(due())
        }
      },
    )
    const value = (latencies.length * 1000) / (now() - from)
    return { value, medianMs: median(latencies), p99Ms: quantile(latencies, 0.99), ...(await cpuSince(sent)) }
  })
}

/** Rounds of one request at a time. */
export async function oneAtATime(entrant: Entrant): Promise<Round> {
  await warmUp(entrant, freeLocks)
  await live(entrant, { inFlight: 1 })
  return async () => {
    const { medianMs, ...rest } = await live(entrant, { inFlight: 1 })
    return { ...rest, value: medianMs }
  }
}

const capacities = new WeakMap<object, number>()

/** With the driver at work on the same cores, as it is under steady arrivals. A backlog's rate would overstate it. */
async function handTunedCapacity({ stage, scenario, delay }: Entrant): Promise<number> {
  const entrant = new Entrant(stage, scenario, { label: 'hand-tuned', program: 'hand-tuned' }, delay)
  try {
    await entrant.open()
    await warmUp(entrant, freeLocks)
    return (await live(entrant, { inFlight: entrant.tuning.pool * 4 })).value
  } finally {
    await entrant.close()
  }
}

/** Rounds of arrivals at 80% of the hand-tuned worker's capacity. */
export async function steadyArrivals(entrant: Entrant): Promise<Round> {
  const { scenario } = entrant
  if (!capacities.has(scenario)) capacities.set(scenario, await handTunedCapacity(entrant))
  const perSecond = capacities.get(scenario)! * 0.8
  await warmUp(entrant, freeLocks)
  return async () => {
    const { p99Ms, ...rest } = await live(entrant, { perSecond })
    return { ...rest, value: p99Ms, arrivals: perSecond }
  }
}
