import { setTimeout as sleep } from 'node:timers/promises'
import type { PurgeTask } from '../core/handler.js'
import type { Sql } from '../postgres/sql.js'
import { errorFields, type Logger } from '../core/logger.js'
import { unlessLate } from '../core/timeout.js'
import { replyTableSql, type ReplyTableOptions } from '../core/reply-table.js'
import { outboxPurge } from '../store/outbox.js'
import { replyPurges } from '../store/replies.js'
import { samplePurge } from '../store/samples.js'
import { keyRepair } from '../store/waiting/keys.js'

const BATCH = { least: 250, most: 5000, targetMs: 30 }
/** After a full batch it rests this many times as long as the batch took, so a slow database gets longer rests. */
const REST_FACTOR = 6
const FIRST_RUN_MS = 500
const LONGEST_INTERVAL_MS = 30_000
const STOP_WAIT_MS = 2000

export interface RetentionPeriods extends ReplyTableOptions {
  /** How long reply bodies and sent outbox messages are kept. */
  retentionMs: number
  /** How long request keys are kept. Default: for ever. */
  horizonMs?: number
}

/** The tasks that keep Reprise's own tables in order. */
export const ownPurges = (periods: RetentionPeriods): PurgeTask[] => [
  ...replyPurges(replyTableSql(periods), periods.retentionMs, periods.horizonMs),
  outboxPurge(periods.retentionMs),
  samplePurge(),
  keyRepair,
]

export interface RetentionOptions extends RetentionPeriods {
  /** Runs one statement, which commits by itself. */
  sql: Sql
  /** Run beside those for Reprise's own tables. */
  tasks: readonly PurgeTask[]
  logger: Logger
}

interface ScheduledPurge {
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
  const purges = tasks.map((task): ScheduledPurge => ({
    task,
    limit: BATCH.least,
    dueAt: performance.now() + FIRST_RUN_MS,
  }))

  /** Runs one batch, schedules the purge's next, and returns how long to rest. */
  async function runBatch(purge: ScheduledPurge): Promise<number> {
    const started = performance.now()
    let full = false
    try {
      full = (await purge.task(sql, purge.limit)) >= purge.limit
    } catch (error) {
      if (!signal.aborted) logger.warn(errorFields(error), 'A purge failed, and will be tried again')
    }
    const tookMs = performance.now() - started
    purge.dueAt = performance.now() + (full ? 0 : intervalMs)
    if (!full) return 0
    const fitting = Math.round(purge.limit * Math.min(2, BATCH.targetMs / tookMs))
    purge.limit = Math.min(BATCH.most, Math.max(BATCH.least, fitting))
    return Math.min(tookMs * REST_FACTOR, LONGEST_INTERVAL_MS)
  }

  async function run(): Promise<void> {
    let restMs = 0
    while (!signal.aborted) {
      // The purge that has been due longest goes next, so one large backlog starves no other.
      const purge = purges.reduce((first, other) => (other.dueAt < first.dueAt ? other : first))
      await sleep(Math.max(restMs, purge.dueAt - performance.now()), undefined, { signal, ref: false }).catch(() => {})
      if (!signal.aborted) restMs = await runBatch(purge)
    }
  }

  const running = run()
  return {
    async stop() {
      stopping.abort()
      await unlessLate(STOP_WAIT_MS, running)
    },
  }
}
