import { checkOptions, type Context, Refusal } from '../../src/index.js'
import { FieldError, readText, readTimeout } from '../common/fields.js'
import { workerSql } from '../common/worker-role.js'
import { applyCommands } from './apply.js'
import { readKey } from './key.js'
import { type Lock, type LockCommand, type Outcome, owns } from './rules.js'

/** A handler's or step's context. In `runMany`, pair the transaction's `sql` with one of the requests' `request`. */
export type LockContext = Pick<Context, 'sql' | 'request'>

/** A general lock, and who beside the request's user owns it. */
export interface LockTarget {
  id: string | number | bigint
  docType?: string
  holder?: string
}

/** A lock that the request's user holds. */
export interface HeldLock {
  /** Decimal text that rises whenever the lock is newly acquired. */
  readonly fence: string
  /** `undefined` for an unlimited lock. */
  readonly expiresAt: Date | undefined
}

/** One description of a lock, with its timeout, may serve all three helpers. */
const TARGET = { id: true, docType: true, holder: true, timeout: true }

type FencedTarget = LockTarget & { fence?: string | bigint }
type Target = LockTarget & { timeout?: number }

function commandOf({ request }: LockContext, action: LockCommand['action'], target: Target): LockCommand {
  try {
    const key = readKey(target.id, target.docType)
    const timeoutMs = action === 'lock' ? readTimeout(target.timeout) : 0
    const { user, recordedAt } = request
    return { ...key, action, user, recordedAt, holder: readText('holder', target.holder), timeoutMs }
  } catch (error) {
    // Such values mostly come from the request, and no resend would mend them.
    if (error instanceof FieldError) throw new Refusal('bad-lock', `The lock's ${error.message}`, { status: 400 })
    throw error
  }
}

const nameOf = ({ id, docType }: LockCommand): string => (docType ? `Lock ${id} (${docType})` : `Lock ${id}`)

async function run({ sql }: LockContext, command: LockCommand): Promise<Outcome> {
  const outcome = (await applyCommands(workerSql(sql), [command]))[0]!
  if (outcome.result === 'denied') throw new Refusal('lock-held', `${nameOf(command)} is held by another owner`)
  return outcome
}

const held = ({ fence, expiresAt }: Lock): HeldLock => ({
  fence,
  expiresAt: expiresAt === null ? undefined : new Date(expiresAt),
})

/**
 * Takes or renews a general lock for the request's user, if the request commits.
 * @param target.timeout Seconds. Default 0: unlimited.
 * @throws Refusal `lock-held` if another owner has it.
 */
export async function takeLock(context: LockContext, target: LockTarget & { timeout?: number }): Promise<HeldLock> {
  checkOptions('takeLock()', target, TARGET)
  return held((await run(context, commandOf(context, 'lock', target))).lock!)
}

/**
 * Frees the user's general lock, if the request commits. Returns whether it was held.
 * @throws Refusal `lock-held` if another owner has it.
 */
export async function releaseLock(context: LockContext, target: FencedTarget): Promise<boolean> {
  checkOptions('releaseLock()', target, { ...TARGET, fence: true })
  if (target.fence != null) {
    const { lock } = await run(context, commandOf(context, 'test', target))
    if (lock && lock.fence !== String(target.fence)) return false
  }
  return (await run(context, commandOf(context, 'unlock', target))).result === 'released'
}

/**
 * Checks that the request's user holds a general lock. Nobody can then take or free it before the transaction ends.
 * @param target.fence If given, the lock must not have been newly acquired since it was granted with this fence.
 * @throws Refusal `lock-not-held`.
 */
export async function requireLock(context: LockContext, target: FencedTarget): Promise<HeldLock> {
  checkOptions('requireLock()', target, { ...TARGET, fence: true })
  const command = commandOf(context, 'test', target)
  const { lock } = await run(context, command)
  if (lock && owns(command, lock) && String(target.fence ?? lock.fence) === lock.fence) return held(lock)
  throw new Refusal('lock-not-held', `${nameOf(command)} is not held by the caller`)
}
