import { asFailure } from '../core/failure.js'
import { holdsKey } from '../core/request.js'
import { isConflict } from '../postgres/sql-errors.js'
import type { Attempt } from './attempt.js'
import type { Group } from './group.js'
import { SLOW_MS } from './plan.js'

/** Only a transaction's first request may wait for a lock: the later ones hold the locks of those before them. */
const FOLLOWER_LOCK_TIMEOUT_MS = 3

/**
 * Runs a group's requests one after another in one transaction, each behind a savepoint. The rest is handed back when
 * the group turns slow, when a request meets a lock, and when one fails that holds its ordering key.
 */
export async function runShared(group: Group, call: (attempt: Attempt) => Promise<void>): Promise<void> {
  const { connection, attempts } = group
  let begun = 0
  let metLock = false
  let quickestMs = SLOW_MS
  for (let index = 0; index < attempts.length; index++) {
    const attempt = attempts[index]!
    if (attempt.failure) continue
    if (begun > 0 && group.isSlow) {
      group.handBackFrom(index)
      break
    }
    const since = performance.now()
    group.current = { index, since }
    const shortenLockTimeout = begun === 1 ? `SET LOCAL lock_timeout = ${FOLLOWER_LOCK_TIMEOUT_MS};` : ''
    connection.later(`${begun++ > 0 ? 'RELEASE reprise;DISCARD TEMP;' : ''}${shortenLockTimeout}SAVEPOINT reprise`)
    try {
      await call(attempt)
      quickestMs = Math.min(quickestMs, performance.now() - since)
    } catch (error) {
      if (begun === 1 && connection.transient) {
        group.handBackFrom(index + 1)
        throw error
      }
      await undo(group, attempt, error)
      if (connection.transient) {
        connection.transient = undefined
        metLock = true
        group.handBackFrom(index)
        break
      }
      const failure = asFailure(error)
      attempt.fail(failure)
      if (failure.status >= 500 && holdsKey(attempt.request)) group.handBackFrom(index + 1)
    }
  }
  group.current = undefined
  group.sharing = { metLock, quickestMs }
  connection.later(`RELEASE reprise;SET LOCAL lock_timeout = ${group.plan.lockTimeoutMs}`)
}

/** Rolls back to the request's savepoint. @throws `error` if the transaction cannot go on even so. */
async function undo({ connection }: Group, attempt: Attempt, error: unknown): Promise<void> {
  attempt.scope?.abort(error)
  await connection.query({ text: 'ROLLBACK TO reprise' })
  if (connection.doomed || (connection.transient && !isConflict(connection.transient))) throw error
  attempt.scope?.notifySubscribers('Rollback')
  attempt.scope = undefined
}
