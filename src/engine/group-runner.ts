import { runGroup } from '../chain/chain.js'
import { type AttemptEnd, type GroupPlan, type Sharing, SLOW_MS } from '../chain/plan.js'
import type { Runtime } from '../chain/runtime.js'
import { asFailure } from '../core/failure.js'
import type { Operation } from '../core/operation.js'
import { failed, type Outcome } from '../core/outcome.js'
import { type Connection, FROZEN_MS } from '../postgres/connection.js'
import type { Entry } from './entry.js'
import { LearntSettings } from './learnt-settings.js'
import type { ScheduledGroup } from './scheduler.js'

/** What the engine is to do with an entry after an attempt. */
export type Action =
  | { readonly kind: 'answered'; readonly outcome: Outcome; readonly storedBy?: string }
  | { readonly kind: 'run-again'; readonly delayMs: number }
  | { readonly kind: 'behind-deferred'; readonly stalled: boolean }

const RUN_AGAIN: Action = { kind: 'run-again', delayMs: 0 }

/** Hands scheduled groups to the chain, and turns each attempt's result into an action. */
export class GroupRunner {
  readonly #settings = new Map<Operation | undefined, LearntSettings>()

  constructor(private readonly runtime: Runtime) {}

  /** Calls `act` once for each entry, as soon as its attempt has ended. Resolves when the connection is free again. */
  async run(group: ScheduledGroup, act: (entry: Entry, action: Action) => void): Promise<Sharing | undefined> {
    const { entries } = group
    const startedBefore = entries.map(({ started }) => started)
    for (const entry of entries) entry.started = true
    const connection = await this.#prepare(entries).catch(() => undefined)
    if (!connection) {
      for (const [index, entry] of entries.entries()) {
        entry.started = startedBefore[index]!
        act(entry, RUN_AGAIN)
      }
      return undefined
    }
    const plan = this.#planOf(group)
    const { results, done } = runGroup(plan, connection, this.runtime)
    while (results.hasMore) {
      for (const end of await results.next()) {
        const entry = entries[end.index]!
        act(entry, this.#actionAfter(end, entry, plan))
      }
    }
    return done
  }

  /**
   * Takes the connection last, for a source or a schema may want one too.
   * Returns none if an entry has failed over its input. @throws DatabaseAway
   */
  async #prepare(entries: readonly Entry[]): Promise<Connection | undefined> {
    const { database } = this.runtime
    const watched = entries.filter(({ source }) => source.beforeStart)
    const recorded = watched.map((entry) => (entry.startRecorded ??= entry.source.beforeStart!()))
    if (recorded.length > 0) await database.unlessAway(Promise.all(recorded))
    const used = entries.filter(({ inputUsed }) => inputUsed)
    if (used.length > 0 && (await Promise.all(used.map(renewInput))).includes(false)) return undefined
    return database.acquire()
  }

  #planOf({ entries, queue: { operation }, lockTimeoutMs }: ScheduledGroup): GroupPlan {
    const allowedMs = operation?.timeoutMs ?? FROZEN_MS
    // A retry gets a moment to run even if the request's time is nearly up.
    const timeoutMs = Math.max(allowedMs - entries[0]!.history.spentMs, Math.min(allowedMs, SLOW_MS))
    const { idleLimitMs, restoresRole } = this.#settingsOf(operation)
    const members = entries.map((entry) => entry.toMember())
    return { operation, members, lockTimeoutMs, timeoutMs, idleLimitMs, restoresRole }
  }

  #settingsOf(operation: Operation | undefined): LearntSettings {
    return this.#settings.getOrInsertComputed(operation, () => new LearntSettings())
  }

  #actionAfter({ result, inputUsed }: AttemptEnd, entry: Entry, plan: GroupPlan): Action {
    const { history } = entry
    entry.inputUsed = inputUsed
    if (result.kind === 'answered') return result
    if (result.kind === 'behind-deferred' || result.kind === 'handed-back') {
      entry.started = false
      return result.kind === 'handed-back' ? RUN_AGAIN : result
    }
    if (result.kind === 'failed') {
      // With a failure in its history, running again is only the last lookup.
      history.markFailed(result.failure)
      return RUN_AGAIN
    }

    const { rollback, unknownCommit, tooSlow } = result
    if (unknownCommit) history.addUnknownCommit(unknownCommit)
    if (tooSlow) history.runAlone()
    if (this.#settingsOf(plan.operation).learnFrom(rollback, plan)) return RUN_AGAIN
    const decision = history.decideRetry(rollback, plan, entry.fault)
    if (decision.kind === 'fail')
      return { kind: 'answered', outcome: failed(entry.request, decision.failure, entry.input) }
    if (decision.kind === 'outage') this.runtime.database.markAway(decision.cause)
    else if (rollback.transient) this.runtime.events.emit('retried', plan.operation?.name, 1)
    return decision.kind === 'run-again' ? decision : RUN_AGAIN
  }
}

/** Gives an entry an input that no attempt has touched. Returns false if its schema fails this time. */
async function renewInput(entry: Entry): Promise<boolean> {
  entry.inputUsed = false
  entry.input = undefined
  try {
    entry.input = await entry.request.readInput()
    return true
  } catch (error) {
    entry.history.markFailed(entry.fault ?? asFailure(error))
    return false
  }
}
