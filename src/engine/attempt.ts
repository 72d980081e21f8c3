import { finishChain, runChain } from '../chain/chain.js'
import { isRefusal } from '../chain/failure.js'
import { runFailureHook } from '../chain/failure-hook.js'
import type { Run } from '../chain/run.js'
import type { Group, Exits } from './group.js'
import type { Job } from './job.js'
import { failed, type Outcome } from './outcome.js'
import { blame, planSequel } from './retry.js'
import type { Runtime } from './runtime.js'

/** Where a group's jobs go when it ends. */
export interface Ends extends Exits {
  sleep(jobs: readonly Job[], delayMs: number): void
}

/** Runs a group through the chain, and sends each of its jobs on: to its outcome, or to another attempt. */
export async function attempt(group: Group, runtime: Runtime, ends: Ends): Promise<void> {
  for (let chain = runChain; ; chain = finishChain) {
    const size = group.operation?.form === 'own' ? 1 : group.jobs.length
    runtime.events.emit('group', group.operation?.name, size)
    let processedAt: string | undefined
    try {
      processedAt = await Promise.race([chain(group, runtime), group.interrupted])
    } catch (error) {
      return recover(group, error, runtime, ends)
    }
    const { runs, next, connection } = group
    if (next) group.advance()
    else {
      group.phase = 'over'
      connection.release()
    }
    await conclude(runs, processedAt, runtime, ends)
    if (!next) return
  }
}

/** Sends on the jobs of a transaction that has ended as it should. */
async function conclude(runs: Run[], processedAt: string | undefined, runtime: Runtime, ends: Ends): Promise<void> {
  if (runs.some((run) => run.messages?.length)) runtime.events.emit('outboxFilled')
  const hooked: [Job, Outcome][] = []
  for (const run of runs) {
    const { job, failure } = run
    run.scope?.announce('Commit')
    const outcome = outcomeOf(run, processedAt)
    if (!outcome) {
      blame(job, failure!)
      ends.putBack([job])
    } else if (failure && failure.code !== 'parked' && job.operation?.onFailure) hooked.push([job, outcome])
    else ends.settle(job, outcome)
  }
  for (const [job, outcome] of hooked) {
    await runFailureHook(job, outcome.failure!, runtime)
    ends.settle(job, outcome)
  }
}

/** None for a failure that is new since the lookup: another copy may have committed meanwhile, and caused it. */
function outcomeOf(run: Run, processedAt: string | undefined): Outcome | undefined {
  const { job, failure, body, headers } = run
  if (body === undefined)
    return failure === job.fault || (isRefusal(failure) && !run.ran) ? failed(job, failure!) : undefined
  const stored = job.key === undefined ? undefined : processedAt
  return { status: failure?.status ?? 200, body, headers, processedAt: stored, replayed: false, failure }
}

async function recover(group: Group, error: unknown, { events, database }: Runtime, ends: Ends): Promise<void> {
  const { connection, xid } = group
  const { transient } = connection
  const inDoubt = group.phase === 'commit' && (connection.lost || connection.busy || group.next !== undefined)
  const sequel = planSequel(group, connection.doomed ?? error, transient)
  group.abandon()
  group.scope?.abort(error)
  await connection.rollBack()
  for (const { job, scope } of group.runs) {
    if (inDoubt) (job.doubts ??= []).push({ xid, scope })
    else scope?.announce('Rollback')
  }
  const { jobs } = group
  if ('failure' in sequel) return ends.settle(jobs[0]!, failed(jobs[0]!, sequel.failure))
  if (sequel.outage) database.stall(sequel.outage)
  else if (transient) events.emit('retried', group.operation?.name, jobs.length)
  if (sequel.delayMs > 0) ends.sleep(jobs, sequel.delayMs)
  else ends.putBack(jobs)
}
