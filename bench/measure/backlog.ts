import type { Entrant } from '../entrant.js'
import type { Round, Sample } from '../scenario.js'
import { checkReply, type Drain, type Workload } from '../workloads/workload.js'
import { countCpu } from './cpu.js'

const WARM_UP_SECONDS = 2
const FEWEST = 8

/**
 * Runs a workload. Each of its backlogs is in the queue before the workers start. The clock runs from their
 * subscription to the last reply's arrival in its queue, and the replies are read and checked after that.
 */
export async function runBacklog(entrant: Entrant, workload: Workload, count: number): Promise<Sample> {
  const { queues, contender } = entrant
  const totals: Record<string, number> = {}
  let [requestCount, ms] = [0, 0]

  const drain: Drain = async (requests, { timed = true, published = 0 } = {}) => {
    await queues.fill(requests)
    const cpuSince = await countCpu(entrant)
    await entrant.serving(async (since) => {
      let end = await queues.reached(queues.replies, requests.length, since)
      if (published > 0) end = await queues.reached(queues.sink, published, since)
      if (!timed) return
      const bytes = requests.reduce((total, { body }) => total + body.length, 0)
      for (const [name, amount] of Object.entries({ ...(await cpuSince(1)), bytes })) {
        if (amount !== undefined) totals[name] = (totals[name] ?? 0) + amount
      }
      requestCount += requests.length
      ms += end - since
    })
    const open = new Map(requests.map((request) => [request.id, request]))
    await queues.read(queues.replies, (reply) => checkReply(open, reply, contender.program === 'echo') && !open.size)
    const seen = new Set<string>()
    if (published > 0) await queues.read(queues.sink, ({ content }) => seen.add(content.toString()).size === published)
  }

  await workload(count, drain, entrant)
  const { bytes = 0, ...cpu } = totals
  return {
    value: (requestCount * 1000) / ms,
    requests: requestCount,
    ...Object.fromEntries(Object.entries(cpu).map(([name, us]) => [name, us / requestCount])),
    ...(bytes / requestCount > 1000 && { mbPerSecond: bytes / 1000 / ms }),
  }
}

/** The warm-up that all contenders get: ever larger backlogs for the same time. Returns the last one's rate. */
export async function warmUp(entrant: Entrant, workload: Workload): Promise<number> {
  let left = WARM_UP_SECONDS * entrant.stage.scale
  for (let count = FEWEST; ;) {
    const { value: rate } = await runBacklog(entrant, workload, count)
    left -= count / rate
    if (left <= 0) return rate
    count = Math.max(FEWEST, Math.ceil(Math.min(count * 12, rate * (left + 0.2 * entrant.stage.scale))))
  }
}

/** Rounds of a workload, each sized from the contender's last rate to take about this long. */
export const backlog =
  (usual?: Workload, seconds = 2) =>
  async (entrant: Entrant): Promise<Round> => {
    const workload = entrant.contender.workload ?? usual!
    // The warm-up's rate is that of colder code.
    let rate = (await warmUp(entrant, workload)) * 1.2
    return async () => {
      const count = Math.max(FEWEST, Math.ceil(rate * seconds * entrant.stage.scale))
      const sample = await runBacklog(entrant, workload, count)
      rate = sample.value
      return sample
    }
  }
