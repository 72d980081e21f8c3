import { setTimeout as sleep } from 'node:timers/promises'
import type { TcpProxy } from '../support/proxy.js'
import { until } from '../support/until.js'
import type { Callers } from './callers.js'
import type { Post } from './fleet.js'
import { byWeight, type Random } from './random.js'
import type { Site } from './site.js'

/** What a fault can reach. */
export interface Reach {
  site: Site
  /** The first worker is never ended, so that its memory can be watched over the whole run. */
  posts: Post[]
  callers: Callers
  /** The callers' way to the broker. */
  callersProxy: TcpProxy
  random: Random
  /** To be called at the moment of the fault. */
  struck(): void
}

/** Resolves once the cause is gone. Reprise may still be recovering when the next fault strikes. */
type Strike = (reach: Reach) => Promise<unknown>

const instant =
  (harm: (post: Post, reach: Reach) => void): Strike =>
  async (reach) => {
    harm(reach.random.pick(reach.posts), reach)
    reach.struck()
  }

async function killWorker({ posts, random, struck }: Reach) {
  const post = random.pick(posts.slice(1))
  struck()
  await post.kill()
  await post.start()
}

/** One freeze in five outlasts the ten seconds after which PostgreSQL ends an idle transaction. */
async function freezeWorker({ posts, random, struck }: Reach) {
  const post = random.pick(posts)
  struck()
  post.signal('SIGSTOP')
  await sleep(random.percent(20) ? 11_000 : 200 + random.below(1800))
  post.signal('SIGCONT')
}

async function restartWorkers({ posts, struck }: Reach) {
  struck()
  for (const post of posts.slice(1)) {
    await post.terminate()
    await post.start()
  }
}

/** It counts only once a COMMIT has come by. */
const cutAtCommit =
  (deliver: boolean): Strike =>
  ({ posts, random, struck }) =>
    Promise.race([random.pick(posts).database.cutOn('COMMIT\0', { deliver }).then(struck), sleep(3000)])

const restart =
  (server: 'postgres' | 'rabbit', how: 'stop' | 'kill'): Strike =>
  async ({ site, struck }) => {
    struck()
    await site.servers[server][how]()
    await site.servers[server].start()
  }

/** A one-way request in a deleted queue is gone, and nobody would resend it. So none is under way just then. */
async function deleteQueue({ site, callers, struck }: Reach) {
  const patience = { timeoutMs: 90_000 }
  callers.twoWayOnly = true
  const settled = async () => callers.unconfirmed === 0 && (await site.oneWayDone()) === callers.oneWay
  // If one is lost for good, the checker will say which.
  await until(settled, patience).catch(() => {})
  struck()
  await site.onChannel((channel) => channel.deleteQueue(site.queue))
  const declared = () => site.onChannel((channel) => channel.checkQueue(site.queue)).catch(() => false)
  await until(declared, { ...patience, what: 'a worker to declare the queue again' })
  callers.twoWayOnly = false
}

async function raiseAlarm({ site, random, struck }: Reach) {
  const { rabbit } = site.servers
  await rabbit.ctl('set_vm_memory_high_watermark', 'absolute', '1')
  struck()
  await sleep(500 + random.below(1500))
  await rabbit.ctl('set_vm_memory_high_watermark', '0.6')
}

/** The weights add up to a hundred, and favour faults that pass quickly. */
export const faults = {
  'worker-killed': { weight: 14, strike: killWorker },
  'worker-frozen': { weight: 8, strike: freezeWorker },
  'rolling-restart': { weight: 4, strike: restartWorkers },
  'database-cut': { weight: 12, strike: instant(({ database }) => database.cut()) },
  'commit-lost': { weight: 10, strike: cutAtCommit(false) },
  'commit-unanswered': { weight: 14, strike: cutAtCommit(true) },
  'database-half-open': { weight: 3, strike: instant(({ database }) => database.halfOpen()) },
  'database-crash': { weight: 4, strike: restart('postgres', 'kill') },
  'broker-cut': { weight: 12, strike: instant(({ broker }) => broker.cut()) },
  'callers-cut': { weight: 7, strike: instant((_, { callersProxy }) => callersProxy.cut()) },
  'broker-half-open': { weight: 2, strike: instant(({ broker }) => broker.halfOpen()) },
  'broker-restart': { weight: 2, strike: restart('rabbit', 'stop') },
  'broker-crash': { weight: 2, strike: restart('rabbit', 'kill') },
  'queue-deleted': { weight: 3, strike: deleteQueue },
  'memory-alarm': { weight: 3, strike: raiseAlarm },
} satisfies Record<string, { weight: number; strike: Strike }>

export type FaultName = keyof typeof faults

/** Faults without end: first each kind once, and then by weight. */
export function* drawFaults(kinds: readonly FaultName[], random: Random): Generator<FaultName, never> {
  yield* random.shuffle(kinds)
  const deck = (byWeight(faults) as FaultName[]).filter((name) => kinds.includes(name))
  for (;;) yield* random.shuffle(deck)
}
