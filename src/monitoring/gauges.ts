import type { Sql } from '../postgres/sql.js'
import { type Backlog, readBacklog } from '../admin/backlog.js'
import { unlessLate } from '../core/timeout.js'

const TIMEOUT_MS = 1000

/** What a worker can be asked. */
export interface Sources {
  /** Runs one statement, which commits by itself. */
  sql: Sql
  queues: readonly string[]
  isReady(): boolean
  /** The messages that wait in a queue, or `undefined` while the broker is away. */
  queueDepth(queue: string): Promise<number | undefined>
}

/** Present values. What a server does not tell within a second is left out. */
export interface Gauges {
  ready(): boolean
  depths(): Promise<Record<string, number>>
  backlog(): Promise<Backlog | undefined>
}

/** Callers share the question that is under way, so that none pile up at a server that does not answer. */
function shared<T>(ask: () => Promise<T>): () => Promise<T | undefined> {
  let underWay: Promise<T> | undefined
  return () => unlessLate(TIMEOUT_MS, (underWay ??= ask().finally(() => (underWay = undefined))))
}

export function createGauges(sources: Sources): Gauges {
  const queues = sources.queues.map((queue) => ({ queue, depth: shared(async () => sources.queueDepth(queue)) }))
  return {
    ready: () => sources.isReady(),
    backlog: shared(() => readBacklog(sources.sql)),
    async depths() {
      const depths = await Promise.all(queues.map(async ({ queue, depth }) => [queue, await depth()] as const))
      return Object.fromEntries(depths.filter((entry): entry is [string, number] => entry[1] !== undefined))
    },
  }
}
