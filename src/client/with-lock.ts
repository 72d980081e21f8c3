import { setTimeout as sleep } from 'node:timers/promises'
import { backoff } from '../core/backoff.js'
import { checkOptions, type Demand, type Demands } from '../core/check-options.js'
import { describeError } from '../core/setup-error.js'
import { OutcomeUnknownError } from './errors.js'
import { Lease, type Requester } from './lease.js'
import { isString } from '../core/check-options.js'
import { isUser } from '../core/users.js'
import { isSignal } from './options.js'

/** What `withLock` takes. */
export interface LockOptions {
  /** With the id, it names the lock. Default: empty. */
  docType?: string
  /** How long the lock outlives a holder that dies: from 100 to a day. It is renewed every third of that. Default 30,000. */
  leaseMs?: number
  /** How long to wait for the lock. 0 asks once, and `Infinity` never gives up. Default 60,000. */
  waitMs?: number
  /** Stops the waiting, and is passed on to the work. */
  signal?: AbortSignal
  /** The user that holds the lock, for a gateway. */
  onBehalfOf?: number
}

const isNumber: Demand = ['a number', (value) => typeof value === 'number']

const LOCK_OPTIONS: Demands<LockOptions> = {
  docType: isString,
  leaseMs: isNumber,
  waitMs: isNumber,
  signal: isSignal,
  onBehalfOf: isUser,
}

/** What work under a lock is given. */
export interface HeldLock {
  /** Aborts when the lock is lost or may be, and when the caller's own signal does. */
  readonly signal: AbortSignal
  /** Higher for every new holder, so that a resource can turn away a stale one. */
  readonly fence: bigint
}

/** The lock was not acquired in time, and the work did not start. */
export class LockTimeoutError extends Error {
  override readonly name = 'LockTimeoutError'
}

/** The lock was not held to the end of the work, so another holder may have overlapped with it. */
export class LockLostError extends Error {
  override readonly name = 'LockLostError'
}

/** @see Client.withLock */
export async function withLock<T>(
  requester: Requester,
  id: number | bigint | string,
  options: LockOptions,
  work: (lock: HeldLock) => T | Promise<T>,
): Promise<T> {
  if (typeof work !== 'function') throw new TypeError('withLock takes an id, options and a function')
  if (!['number', 'bigint', 'string'].includes(typeof id)) throw new TypeError("A lock's id must be an integer")
  if (typeof id === 'number' && !Number.isSafeInteger(id)) throw new RangeError(`Lock id ${id} is no exact integer`)
  checkOptions('withLock()', options, LOCK_OPTIONS)
  const { docType = '', leaseMs = 30_000, waitMs = 60_000, signal, onBehalfOf } = options
  if (!(leaseMs >= 100 && leaseMs <= 86_400_000)) throw new RangeError('leaseMs must be from 100 to a day')
  if (!(waitMs >= 0)) throw new RangeError('waitMs must be 0 or more')
  const name = `Lock ${id}${docType && ` of "${docType}"`}`
  const lease = new Lease(requester, { id: String(id), 'doc-type': docType }, leaseMs, onBehalfOf)
  const fence = await acquire(lease, name, waitMs, signal)

  const lost = new AbortController()
  const lose: Lose = (why, cause) => lost.abort(new LockLostError(`${name} was lost: ${why}.`, { cause }))
  const finished = new AbortController()
  const renewing = renew(lease, fence, finished.signal, lose)
  try {
    const result = await work({
      signal: AbortSignal.any([lost.signal, ...(signal ? [signal] : [])]),
      fence: BigInt(fence),
    })
    // Work that blocks the event loop also keeps the renewal from noticing.
    if (lease.remainingMs <= 0) lose('its lease ran out')
    lost.signal.throwIfAborted()
    return result
  } catch (error) {
    if (!lost.signal.aborted || error === lost.signal.reason) throw error
    // The work most likely failed because its signal aborted, and the loss is what the caller must hear of.
    throw new LockLostError((lost.signal.reason as Error).message, { cause: error })
  } finally {
    finished.abort()
    // A renewal that overtook the release would take the lock again.
    await renewing
    await lease.release()
  }
}

async function acquire(lease: Lease, name: string, waitMs: number, signal: AbortSignal | undefined): Promise<string> {
  const deadline = performance.now() + (waitMs || lease.leaseMs)
  let mayHold = false
  let cause: unknown
  try {
    for (let attempt = 1; performance.now() < deadline; attempt++) {
      signal?.throwIfAborted()
      try {
        mayHold = true
        const fence = await lease.take(deadline - performance.now(), signal)
        if (fence !== undefined && lease.remainingMs > lease.leaseMs / 3) return fence
        // A grant that came too late to be of use is renewed first.
        if (fence !== undefined) continue
        mayHold = false
        cause = undefined
        if (waitMs === 0) break
      } catch (error) {
        if (!isPassing(error)) throw error
        cause = error
      }
      const pause = Math.min(backoff(attempt, 25, 1000), deadline - performance.now() + 1)
      await sleep(Math.max(1, pause), undefined, { signal })
    }
    const why = mayHold ? 'no worker granted it in time' : 'another holder has it'
    throw new LockTimeoutError(`${name} was not acquired: ${why}.`, { cause })
  } catch (error) {
    if (mayHold) void lease.release()
    signal?.throwIfAborted()
    throw error
  }
}

type Lose = (why: string, cause?: unknown) => void

/** Keeps the lock until `finished`, or says why it could not. No wait in it outlasts the lease. */
async function renew(lease: Lease, fence: string, finished: AbortSignal, lose: Lose): Promise<void> {
  let cause: unknown
  for (let failures = 0; ;) {
    const pause = failures ? backoff(failures, 25, 1000) : lease.leaseMs / 3 - lease.ageMs
    await sleep(Math.max(1, Math.min(pause, lease.remainingMs)), undefined, { signal: finished }).catch(() => {})
    if (finished.aborted) return
    if (lease.remainingMs <= 0)
      return lose(`it could not be renewed in time${cause ? ` (${describeError(cause)})` : ''}`, cause)
    try {
      if ((await lease.take(lease.remainingMs)) !== fence) return lose('it was freed or taken by another')
      failures = 0
      cause = undefined
    } catch (error) {
      // The last attempt is cut short by the lease's end, and would hide what went wrong.
      cause ??= error
      failures++
    }
  }
}

const isPassing = (error: unknown): boolean =>
  error instanceof OutcomeUnknownError && (error.code === 'timeout' || error.status !== undefined)
