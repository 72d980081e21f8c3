import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { TcpProxy } from '../support/proxy.js'
import { activities, type Actor, openAccounts } from './activities.js'
import { settle, takeStock } from './aftermath.js'
import { Callers, LOGINS } from './callers.js'
import { drawFaults, type FaultName, faults, type Reach } from './faults.js'
import { Post } from './fleet.js'
import { Recorder } from './history.js'
import { byWeight, Random } from './random.js'
import { Site, type Victims } from './site.js'

export interface Plan {
  /** Fixes the order of the faults and each actor's choices. Timing still differs from run to run. */
  seed: number
  /** The run goes on until it has reached both of these. */
  requests: number
  faults: number
  kinds: readonly FaultName[]
  workers: number
  /** Simulated users, each with a request or two in flight. */
  actors: number
  /** Takes the resend check out. */
  sabotage?: boolean
  /** Past this, the run is cut short and fails. */
  limitMs: number
  /** For the history and the workers' logs. */
  folder: string
  onFault?(count: number, name: FaultName, sent: number, atMs: number): void
}

/** Strikes at even steps of the load's progress, so that no fault finds the system idle. */
async function strikeAll(plan: Plan, reach: Omit<Reach, 'struck'>, recorder: Recorder, stopped: AbortSignal) {
  const { callers } = reach
  const step = plan.requests / (plan.faults + 1)
  const drawn = drawFaults(plan.kinds, new Random(plan.seed, 'order of faults'))
  const progress = async (sent: number) => {
    while (callers.sent < sent && !callers.gaveUp) await sleep(10, undefined, { signal: stopped })
  }
  let count = 0
  while (count < plan.faults && !callers.gaveUp) {
    await progress(Math.max((count + 1) * step, callers.sent + step / 4))
    const name = drawn.next().value
    const struck = () => {
      recorder.record({ kind: 'fault', name })
      plan.onFault?.(count + 1, name, callers.sent, recorder.now)
      count++
    }
    await faults[name].strike({ ...reach, struck })
  }
  await progress(Math.max(plan.requests, callers.sent + step / 4))
}

async function runLoad(plan: Plan, callers: Callers, during: () => Promise<void>): Promise<void> {
  const actor = (n: number, name: string): Actor => ({
    callers,
    random: new Random(plan.seed, `${name} ${n}`),
    login: LOGINS[n % LOGINS.length]!,
  })
  await openAccounts(actor(0, 'founder'))
  const mix = byWeight(activities)
  let over = false
  const act = async (self: Actor) => {
    while (!over) await activities[self.random.pick(mix)]!.run(self)
  }
  const acting = Array.from({ length: plan.actors }, (_, n) => act(actor(n, 'actor')))
  await Promise.all([...acting, during().finally(() => (over = true))])
}

/** Runs the load and the faults, and returns the path of the history. It leaves only the servers running. */
export async function soak(servers: Victims, plan: Plan): Promise<string> {
  mkdirSync(plan.folder, { recursive: true })
  const file = join(plan.folder, 'history.jsonl')
  const recorder = new Recorder(file)
  const stopping = new AbortController()
  const limit = setTimeout(() => stopping.abort(new Error('The run has passed its time limit')), plan.limitMs)
  const site = new Site(servers)
  const callers = new Callers(recorder, stopping.signal)
  const callersProxy = await TcpProxy.start(servers.rabbit.url)
  const posts: Post[] = []
  try {
    await site.open(plan.sabotage ?? false)
    const env = {
      AMQP_URL: servers.rabbit.url,
      DATABASE_URL: site.databaseUrl,
      REPRISE_QUEUE: site.queue,
      REPRISE_LOG_LEVEL: 'info',
      BANK_EVENTS_QUEUE: site.events,
    }
    const weighing = { SOAK_WEIGH_MS: String(Math.min(3000, Math.max(300, plan.requests / 50))) }
    while (posts.length < plan.workers) {
      const log = join(plan.folder, `worker-${posts.length + 1}.log`)
      rmSync(log, { force: true })
      posts.push(await Post.open({ ...env, ...(posts.length === 0 && weighing) }, recorder, log))
    }
    await Promise.all(posts.map((post) => post.start()))
    await callers.open(callersProxy.url, site.queue)

    const reach = { site, posts, callers, callersProxy, random: new Random(plan.seed, 'faults') }
    await runLoad(plan, callers, () => strikeAll(plan, reach, recorder, stopping.signal))
    await settle(site, callers.oneWay)
    await Promise.all(posts.map((post) => post.terminate()))
    await takeStock(site, recorder)
    return file
  } finally {
    clearTimeout(limit)
    stopping.abort()
    await Promise.all([callers.close(), ...posts.map((post) => post.close())])
    await Promise.all([callersProxy.close(), recorder.close()])
  }
}
