import { badRequest, type Failure } from '../../src/index.js'
import type { Until } from '../common/until.js'
import type { LockCommand, Outcome } from './rules.js'

/** The reply of general-lock. A test answers `True` or `False`; locking and unlocking echo `true` or `false`. */
export interface GeneralLockReply extends Partial<Until> {
  id: string
  'doc-type': string
  /** In a test of a held lock, its user. */
  userid?: string
  lock: 'True' | 'False' | 'true' | 'false'
  /** `fail` if another owner holds the lock. */
  status: 'ok' | 'fail'
  descr?: string
}

/** The reply of admin-unlock. */
export interface AdminUnlockReply {
  id: string
  'doc-type': string
  /** The former holder, if there was one. */
  userid?: string
  status: 'ok'
  descr?: string
}

/** A command before it is known whose it is. */
export type LockInput = Omit<LockCommand, 'user'>

// Existing clients compare these Czech texts, letter for letter.
const descr = {
  updated: 'Zaznam byl aktualizovan',
  lockedByAnother: 'Zaznam zamcen jinym uzivatelem',
  noSuchLock: 'Zaznam neexistuje',
  databaseError: 'Doslo k databazove chybe',
  executionError: 'Pri provadeni doslo k chybe',
  badId: 'Nerozpoznane id.',
}

/** The failure of a request whose id is missing or no integer. */
export const badId = badRequest('id must be a signed 64-bit integer')

/** Words an outcome of general-lock. */
export function generalLockReply(
  { id, docType, action }: LockInput,
  outcome: Outcome,
  until: (epoch: number) => Until,
): GeneralLockReply {
  const lock = action === 'lock' ? 'true' : 'false'
  switch (outcome.result) {
    case 'taken':
    case 'released':
      return { id, 'doc-type': docType, lock, status: 'ok' }
    case 'renewed':
      return { id, 'doc-type': docType, lock, status: 'ok', descr: descr.updated }
    case 'denied':
      return { id, 'doc-type': docType, lock, status: 'fail', descr: descr.lockedByAnother }
    case 'free':
      if (action === 'test') return { id, 'doc-type': docType, lock: 'False', status: 'ok' }
      return { id, 'doc-type': docType, lock, status: 'ok', descr: descr.noSuchLock }
    case 'held': {
      const { user, expiresAt } = outcome.lock
      const end = expiresAt === null ? undefined : until(expiresAt)
      return { id, 'doc-type': docType, userid: String(user), ...end, lock: 'True', status: 'ok' }
    }
  }
}

/** Words an outcome of admin-unlock. */
export const adminUnlockReply = ({ id, docType }: LockInput, { lock }: Outcome): AdminUnlockReply =>
  lock
    ? { id, 'doc-type': docType, userid: String(lock.user), status: 'ok' }
    : { id, 'doc-type': docType, status: 'ok', descr: descr.noSuchLock }

/** Words the failures that have a body of their own, for both operations. */
export function wordFailure({ status, code, message }: Failure, input: LockInput | undefined): object | undefined {
  if (status === badId.status && message === badId.message) return { type: 'error', descr: descr.badId }
  if (status !== 503 && code !== 'internal') return undefined
  if (status === 503 || !input || input.action === 'test') {
    return { type: 'error', descr: descr.executionError, error: { code, descr: message } }
  }
  const echo = input.action === 'force' ? undefined : { lock: String(input.action === 'lock') }
  return { id: input.id, 'doc-type': input.docType, ...echo, status: 'fail', descr: descr.databaseError }
}
