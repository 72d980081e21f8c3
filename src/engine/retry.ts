import { backoff } from '../backoff.js'
import { asFailure, type Failure, internal } from '../chain/failure.js'
import { AlreadyStored } from '../chain/save-replies.js'
import { isLockTimeout } from '../database/sql-errors.js'
import { type Group, Overrun } from './group.js'
import type { Job } from './job.js'

/** What becomes of the jobs of a group that was rolled back: they run again, after a delay, or the one job has failed. */
export type Sequel = { delayMs: number } | { failure: Failure }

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
  const late = performance.now() >= group.deadline
  const [job] = jobs
  if (!job || jobs.length > 1) {
    for (const each of jobs) each.limit = late ? 1 : Math.ceil(jobs.length / 2)
    return now
  }
  if (transient && !late) {
    job.deadline = group.deadline
    job.contended ||= isLockTimeout(transient)
    return { delayMs: backoff(++job.retries, 4, 250) }
  }
  if (job.fault) return { failure: job.fault.status === 500 ? job.fault : internal(error) }
  blame(job, transient ? internal(transient) : asFailure(error))
  return now
}
