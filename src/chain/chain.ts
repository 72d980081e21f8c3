import { isRefusal } from '../core/failure.js'
import { failed } from '../core/outcome.js'
import type { Connection } from '../postgres/connection.js'
import type { Attempt } from './attempt.js'
import { checkAvailability, checkDelegation, checkHorizon, checkOrder, checkResend, checkRights } from './checks.js'
import { runFailureHook } from './failure-hook.js'
import { Group } from './group.js'
import { lookUp } from './look-up.js'
import { type AttemptResult, type GroupPlan, Overrun, type Rollback, type Sharing } from './plan.js'
import type { Results } from './results.js'
import { runHandler } from './run-handler.js'
import type { Runtime } from './runtime.js'
import { saveAndCommit } from './save-replies.js'
import { Watchdog } from './watchdog.js'

/** A group that has started. None of its promises rejects. */
export interface RunningGroup {
  /** One for each member. */
  readonly results: Pick<Results, 'hasMore' | 'next'>
  /** Resolves when the group needs no connection any more. */
  readonly done: Promise<Sharing | undefined>
}

/** Runs a group through the chain, and releases the connection. */
export function runGroup(plan: GroupPlan, connection: Connection, runtime: Runtime): RunningGroup {
  const group = new Group(plan, connection, runtime)
  return { results: group.results, done: run(group) }
}

async function run(group: Group): Promise<Sharing | undefined> {
  const watchdog = new Watchdog(group)
  try {
    let processedAt = await Promise.race([chain(group), watchdog.interrupted])
    // Requests that each have a transaction of their own have shared the checks, and now follow one another.
    while (group.next) {
      for (const attempt of group.attempts) attempt.end(resultOf(attempt, processedAt))
      group.advance()
      group.runtime.events.emit('group', group.plan.operation?.name, 1)
      processedAt = await Promise.race([handleAndCommit(group), watchdog.interrupted])
    }
    group.phase = 'over'
    group.connection.release()
    await endWithHooks(group, processedAt)
  } catch (error) {
    await rollBack(group, error, watchdog.seemedFrozen)
  }
  watchdog.stop()
  return group.sharing
}

/** The chain, in its order. Returns the `processedAt` of the new replies, if it has stored any. */
async function chain(group: Group): Promise<string | undefined> {
  const { operation } = group.plan
  group.runtime.events.emit('group', operation?.name, operation?.form === 'own' ? 1 : group.attempts.length)
  const facts = await lookUp(group)
  group.enter('handler')

  const passed: Attempt[] = []
  for (const attempt of group.attempts) {
    const verdict =
      checkDelegation(attempt, facts) ??
      checkResend(attempt, facts) ??
      checkHorizon(attempt, facts, group.runtime.horizonMs) ??
      checkAvailability(attempt, facts) ??
      checkOrder(attempt, facts)
    if (verdict) {
      attempt.end(verdict)
      continue
    }
    const failure = attempt.member.fault ?? checkRights(attempt, facts)
    if (failure) attempt.fail(failure)
    passed.push(attempt)
  }
  group.proceedWith(passed)

  return handleAndCommit(group)
}

async function handleAndCommit(group: Group): Promise<string | undefined> {
  await runHandler(group)
  return saveAndCommit(group)
}

/** The result of an attempt whose transaction has ended as it should. */
function resultOf(attempt: Attempt, processedAt: string | undefined): AttemptResult {
  const { request, member, failure, body, headers } = attempt
  attempt.scope?.notifySubscribers('Commit')
  if (body !== undefined) {
    const stored = request.replyKey === undefined ? undefined : processedAt
    const outcome = { status: failure?.status ?? 200, body, headers, processedAt: stored, replayed: false, failure }
    return { kind: 'answered', outcome }
  }
  // A failure that is older than the lookup cannot have been caused by another copy's commit.
  const isFinal = failure === member.fault || (isRefusal(failure) && !attempt.ran)
  if (isFinal) return { kind: 'answered', outcome: failed(request, failure!, member.input) }
  return { kind: 'failed', failure: failure! }
}

/** Ends the attempts of the last transaction. Those with an `onFailure` to run end after it, and after the others. */
async function endWithHooks(group: Group, processedAt: string | undefined): Promise<void> {
  const hooked: [Attempt, AttemptResult][] = []
  for (const attempt of group.attempts) {
    const result = resultOf(attempt, processedAt)
    const { failure, request } = attempt
    const hasHook = result.kind === 'answered' && failure && failure.code !== 'parked' && request.operation?.onFailure
    if (hasHook) hooked.push([attempt, result])
    else attempt.end(result)
  }
  for (const [attempt, result] of hooked) {
    await runFailureHook(attempt, group.runtime)
    attempt.end(result)
  }
}

async function rollBack(group: Group, error: unknown, seemedFrozen: boolean): Promise<void> {
  const { connection, attempts, xid } = group
  const rollback: Rollback = {
    phase: group.phase === 'over' ? 'commit' : group.phase,
    error: connection.doomed ?? error,
    transient: connection.transient,
    connectionLost: connection.lost,
    seemedFrozen,
    size: attempts.length,
    ranMs: group.phase === 'lookup' ? 0 : performance.now() - group.handlerSince,
  }
  const mayHaveCommitted = group.phase === 'commit' && (connection.lost || connection.busy || group.next !== undefined)
  const overrunner = error instanceof Overrun ? attempts[group.current!.index] : undefined
  group.abandon()
  group.scope?.abort(error)
  await connection.rollBack()
  for (const attempt of attempts) {
    const notifySubscribers = (end: 'Commit' | 'Rollback'): void => attempt.scope?.notifySubscribers(end)
    if (!mayHaveCommitted) notifySubscribers('Rollback')
    const unknownCommit = mayHaveCommitted ? { xid, notifySubscribers } : undefined
    attempt.end({ kind: 'rolled-back', rollback, tooSlow: attempt === overrunner, unknownCommit })
  }
}
