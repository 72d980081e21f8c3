import type { LockKey } from './key.js'

/** A lock that somebody took. */
export interface Lock {
  readonly user: number
  readonly holder: string
  readonly fence: string
  /** In milliseconds since 1970, by the database's clock; `null` for never. */
  readonly expiresAt: number | null
}

/** What one request wants of one lock. */
export interface LockCommand extends LockKey {
  /** `force` is admin-unlock. */
  readonly action: 'test' | 'lock' | 'unlock' | 'force'
  readonly user: number
  readonly holder: string
  /** 0 for unlimited. */
  readonly timeoutMs: number
  /** In a journal's replay, when the request first ran. Locks then expire as they did that time. */
  readonly recordedAt?: string | undefined
}

/** How a command ended, with the lock that it found or was granted. */
export type Outcome =
  | { readonly result: 'free'; readonly lock?: undefined }
  | { readonly result: 'held' | 'taken' | 'renewed' | 'denied' | 'released'; readonly lock: Lock }

/** Whether a lock belongs to this user and holder. */
export const owns = (owner: Pick<Lock, 'user' | 'holder'>, lock: Lock): boolean =>
  lock.user === owner.user && lock.holder === owner.holder

/** The lock that a command gets when it is granted at `now`. */
export const grant = ({ user, holder, timeoutMs }: LockCommand, fence: string, now: number): Lock => ({
  user,
  holder,
  fence,
  expiresAt: timeoutMs === 0 ? null : now + timeoutMs,
})

/** The rules of locking. `take` makes the lock for a new acquisition. */
export function decide(command: LockCommand, stored: Lock | undefined, now: number, take: () => Lock): Outcome {
  const lock = stored && (stored.expiresAt === null || stored.expiresAt > now) ? stored : undefined
  if (!lock) return command.action === 'lock' ? { result: 'taken', lock: take() } : { result: 'free' }
  if (command.action === 'test') return { result: 'held', lock }
  if (command.action === 'force') return { result: 'released', lock }
  if (!owns(command, lock)) return { result: 'denied', lock }
  if (command.action === 'unlock') return { result: 'released', lock }
  return { result: 'renewed', lock: grant(command, lock.fence, now) }
}

/** What is stored after an outcome. */
export function after({ result, lock }: Outcome, stored: Lock | undefined): Lock | undefined {
  if (result === 'released') return undefined
  return result === 'taken' || result === 'renewed' ? lock : stored
}
