import { backoff } from '../backoff.js'
import { asFailure, type Failure, internal } from '../chain/failure.js'
import { AlreadyStored } from '../chain/save-replies.js'
import { isDiskTrouble, isLockTimeout, isRefusing, sqlState } from '../database/sql-errors.js'
import { type Group, Overrun, Silence } from './group.js'
import type { Job } from './job.js'

/** What becomes of the jobs of a group that was rolled back: they run again, after a delay, or the one job has failed. */
export type Sequel = { delayMs: number; outage?: unknown } | { failure: Failure }

/** A request that has lost this many connections may be what ends them, or what brings the server down. */
const MOST_LOSSES = 10
const losses = new WeakMap<Job, number>()

/** From now on the job is only looked up, in case another copy has committed, and is then answered with `failure`. */
export function blame(job: Job, failure: Failure): void {
  job.fault = failure
  job.limit = Infinity
  job.contended = false
  job.deadline = undefined
}

/**
 * Decides on the sequel, and marks the jobs for it. An error counts against a job only when it was alone.
 * @param transient What the connection saw, which outranks whatever the handler made of it.
 */
export function planSequel(group: Group, error: unknown, transient: unknown): Sequel {
  const { jobs, current, runs } = group
  const now = { delayMs: 0 }
  if (error instanceof AlreadyStored) return now
  if (error instanceof Overrun) {
    runs[current!.index]!.job.limit = 1
    return now
  }
  if (learnFrom(group, error)) return now
  const outage = outageOf(group, transient ?? error)
  if (outage) return { ...now, outage }
  if (group.phase === 'lookup' && group.connection.lost) return now
  const [job] = jobs
  // A retry gets a moment to run even past the job's deadline, so the group's may be the later one.
  const deadline = (jobs.length === 1 ? job!.deadline : undefined) ?? group.deadline
  const late = group.phase !== 'lookup' && performance.now() >= deadline
  if (!job || jobs.length > 1) {
    for (const each of jobs) each.limit = late ? 1 : Math.ceil(jobs.length / 2)
    return now
  }
  if (group.connection.lost) losses.set(job, (losses.get(job) ?? 0) + 1)
  if (transient && !late && (losses.get(job) ?? 0) < MOST_LOSSES) {
    job.deadline = deadline
    job.limit = 1
    job.contended ||= isLockTimeout(transient)
    return { delayMs: backoff(++job.retries, 4, 250) }
  }
  if (job.fault) return { failure: job.fault.status === 500 ? job.fault : internal(error) }
  blame(job, transient ? internal(transient) : asFailure(error))
  return now
}

/** Whether the attempt failed on one of Reprise's own defaults for the operation, which is changed for the next. */
function learnFrom(group: Group, error: unknown): boolean {
  const { operation, phase, connection } = group
  if (!operation) return false
  if (phase === 'commit' && sqlState(error) === '42501' && !group.restoresRole) return (operation.switchesRole = true)
  if (!connection.lost || !group.seemedFrozen || group.idleLimitMs >= operation.timeoutMs) return false
  operation.idleLimitMs = operation.timeoutMs
  for (const job of group.jobs) job.deadline = undefined
  return true
}

/** The error, if it tells of a server that can serve no request at present. That counts against none of them. */
function outageOf({ phase, connection, jobs }: Group, error: unknown): unknown {
  if (phase !== 'lookup') return phase === 'commit' && isDiskTrouble(error) ? error : undefined
  // A pooled connection may have died long ago. A second one is new, as from a pooler that has lost its server.
  const refusing = connection.lost ? error instanceof Silence || jobs[0]!.retries++ > 0 : isRefusing(error)
  return refusing ? error : undefined
}
