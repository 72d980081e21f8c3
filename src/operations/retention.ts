import { setTimeout as sleep } from 'node:timers/promises'
import type { PurgeTask } from '../chain/handler.js'
import type { Sql } from '../database/sql.js'
import { errorFields, type Logger } from '../logger.js'
import { within } from '../within.js'
import { ownPurges, type RetentionPeriods } from './purges.js'

const BATCH = { least: 250, most: 5000, targetMs: 30 }
/** After a full batch it rests this many times as long as the batch took, so a slow database gets longer rests. */
const REST_FACTOR = 6
const FIRST_RUN_MS = 500
const LONGEST_INTERVAL_MS = 30_000
const STOP_WAIT_MS = 2000

export interface RetentionOptions extends RetentionPeriods {
  /** Runs one statement, which commits by itself. */
  sql: Sql
  /** Run beside those for Reprise's own tables. */
  tasks: readonly PurgeTask[]
  logger: Logger
}

interface Job {
  readonly task: PurgeTask
  limit: number
  dueAt: number
}

/** Purges what has passed its time, in small batches, until stopped. Any number of workers may run it at once. */
export function startRetention(options: RetentionOptions): { stop(): Promise<void> } {
  const { sql, logger } = options
  const stopping = new AbortController()
  const { signal } = stopping
  const intervalMs = Math.min(LONGEST_INTERVAL_MS, Math.max(FIRST_RUN_MS, options.retentionMs / 2))
  const tasks = [...ownPurges(options), ...new Set(options.tasks)]
  const jobs = tasks.map((task): Job => ({ task, limit: BATCH.least, dueAt: performance.now() + FIRST_RUN_MS }))

  /** Runs one batch, schedules the job's next, and returns how long to rest. */
  async function runBatch(job: Job): Promise<number> {
    const started = performance.now()
    let full = false
    try {
      full = (await job.task(sql, job.limit)) >= job.limit
    } catch (error) {
      if (!signal.aborted) logger.warn(errorFields(error), 'A purge failed, and will be tried again')
    }
    const tookMs = performance.now() - started
    job.dueAt = performance.now() + (full ? 0 : intervalMs)
    if (!full) return 0
    const fitting = Math.round(job.limit * Math.min(2, BATCH.targetMs / tookMs))
    job.limit = Math.min(BATCH.most, Math.max(BATCH.least, fitting))
    return Math.min(tookMs * REST_FACTOR, LONGEST_INTERVAL_MS)
  }

  async function run(): Promise<void> {
    let restMs = 0
    while (!signal.aborted) {
      // The job that has been due longest goes next, so one large backlog starves no other.
      const job = jobs.reduce((first, other) => (other.dueAt < first.dueAt ? other : first))
      await sleep(Math.max(restMs, job.dueAt - performance.now()), undefined, { signal, ref: false }).catch(() => {})
      if (!signal.aborted) restMs = await runBatch(job)
    }
  }

  const running = run()
  return {
    async stop() {
      stopping.abort()
      await within(STOP_WAIT_MS, running)
    },
  }
}
