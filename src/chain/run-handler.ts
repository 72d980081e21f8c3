import { context as tracing } from '@opentelemetry/api'
import { isConflict } from '../database/sql-errors.js'
import { type Group, SLOW_MS } from '../engine/group.js'
import type { Operation } from '../engine/operation.js'
import type { Runtime } from '../engine/runtime.js'
import type { Context } from './context.js'
import { asFailure, isRefusal } from './failure.js'
import type { Run } from './run.js'
import { Scope } from './scope.js'
import { runSteps } from './steps.js'

/** Only a transaction's first request may wait for a lock: the later ones hold the locks of those before them. */
const FOLLOWER_LOCK_TIMEOUT_MS = 3

/** Runs the steps and the handler for the group's open runs, in the operation's form. */
export async function runHandler(group: Group, runtime: Runtime): Promise<void> {
  const open = group.runs.filter((run) => !run.failure)
  if (open.length === 0) return
  const operation = group.operation!
  const call = async (runs: Run[]): Promise<void> => {
    group.enter('handler')
    const scope = (group.scope = new Scope(
      group.connection,
      runtime,
      runs.map(({ job }) => job.request),
    ))
    const work = (): Promise<readonly unknown[]> =>
      operation.form === 'set' ? runSet(operation, runs, scope) : runOne(operation, runs[0]!, scope)
    const { trace } = runs[0]!.job
    const results = await scope.run(trace ? () => tracing.with(trace, work) : work)
    for (const [index, run] of runs.entries()) run.finish(results[index])
  }
  if (operation.form === 'shared' && open.length > 1) await share(group, call)
  else await call(open)
}

async function runSet({ definition }: Operation, runs: Run[], scope: Scope): Promise<readonly unknown[]> {
  const requests = runs.map((run) => run.contextIn(scope))
  return oneEach(await definition.runMany!(requests, scope.extend({})), runs.length)
}

async function runOne({ definition, steps }: Operation, run: Run, scope: Scope): Promise<unknown[]> {
  const context: Context = scope.extend(run.contextIn(scope))
  // A refusal that is returned counts as thrown, so that the writes of the steps around it are undone.
  const refusing = (result: unknown): unknown => (isRefusal(result) ? Promise.reject(result) : result)
  const handle = async (): Promise<unknown> =>
    refusing(
      definition.run
        ? await definition.run(context.input, context)
        : oneEach(await definition.runMany([context], context), 1)[0],
    )
  return [await refusing(await runSteps(steps, context, handle, scope))]
}

function oneEach(results: readonly unknown[], count: number): readonly unknown[] {
  if (Array.isArray(results) && results.length === count) return results
  throw new TypeError(`runMany must return an array of one result for each of its ${count} requests`)
}

/** Runs requests one after another, each behind a savepoint. Those that meet a lock, or come too late, go back. */
async function share(group: Group, call: (runs: Run[]) => Promise<void>): Promise<void> {
  const { connection, runs, turn } = group
  let begun = 0
  let metOthers = false
  let quickestMs = SLOW_MS
  for (let index = 0; index < runs.length; index++) {
    const run = runs[index]!
    if (run.failure) continue
    const since = performance.now()
    if (begun > 0 && since - group.startedAt > SLOW_MS) {
      group.handBack(index)
      break
    }
    group.current = { index, since }
    const impatient = begun === 1 ? `SET LOCAL lock_timeout = ${FOLLOWER_LOCK_TIMEOUT_MS};` : ''
    connection.later(`${begun++ > 0 ? 'RELEASE reprise;DISCARD TEMP;' : ''}${impatient}SAVEPOINT reprise`)
    try {
      await call([run])
      quickestMs = Math.min(quickestMs, performance.now() - since)
    } catch (error) {
      if (begun === 1 && connection.transient) {
        group.handBack(index + 1)
        throw error
      }
      run.scope?.abort(error)
      await connection.query({ text: 'ROLLBACK TO reprise' })
      if (connection.doomed || (connection.transient && !isConflict(connection.transient))) throw error
      run.scope?.announce('Rollback')
      run.scope = undefined
      if (!connection.transient) {
        run.fail(asFailure(error))
        continue
      }
      connection.transient = undefined
      metOthers = true
      group.handBack(index)
      break
    }
  }
  group.current = undefined
  turn.lane.adapt(metOthers, quickestMs)
  connection.later(`RELEASE reprise;SET LOCAL lock_timeout = ${turn.lockTimeoutMs}`)
}
