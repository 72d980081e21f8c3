import { context as tracing } from '@opentelemetry/api'
import type { Context } from '../core/context.js'
import { isRefusal } from '../core/failure.js'
import { Scope } from '../postgres/scope.js'
import type { Attempt } from './attempt.js'
import type { Group } from './group.js'
import { runShared } from './run-shared.js'
import { runSteps } from './steps.js'

/** Runs the steps and the handler for the attempts that have not failed yet, in the operation's form. */
export async function runHandler(group: Group): Promise<void> {
  const open = group.attempts.filter((attempt) => !attempt.failure)
  if (open.length === 0) return
  if (group.plan.operation!.form === 'shared' && open.length > 1) await runShared(group, (one) => call(group, [one]))
  else await call(group, open)
}

/** One call of the handler: for one attempt, or for a set. */
async function call(group: Group, attempts: Attempt[]): Promise<void> {
  group.enter('handler')
  const requests = attempts.map(({ request }) => request.info)
  const scope = (group.scope = new Scope(group.connection, group.runtime, requests))
  const work = (): Promise<readonly unknown[]> =>
    group.plan.operation!.form === 'set' ? runSet(group, attempts, scope) : runOne(group, attempts[0]!, scope)
  const { trace } = attempts[0]!.request
  const results = await scope.run(trace ? () => tracing.with(trace, work) : work)
  for (const [index, attempt] of attempts.entries()) attempt.finish(results[index])
}

async function runSet({ plan, runtime }: Group, attempts: Attempt[], scope: Scope): Promise<readonly unknown[]> {
  const requests = attempts.map((attempt) => attempt.contextIn(scope, runtime.headerNames))
  return oneEach(await plan.operation!.definition.runMany!(requests, scope.extend({})), attempts.length)
}

async function runOne({ plan, runtime }: Group, attempt: Attempt, scope: Scope): Promise<unknown[]> {
  const { definition, steps } = plan.operation!
  const context: Context = scope.extend(attempt.contextIn(scope, runtime.headerNames))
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
