// The tools of admin.ts for an app's own code, where a misspelt `docType` would name another lock.
import { checkOptions } from '../../src/index.js'
import * as admin from './admin.js'

export const listLocks: typeof admin.listLocks = async (sql, filter) => {
  checkOptions('listLocks()', filter, { id: true, docType: true, user: true, limit: true })
  return admin.listLocks(sql, filter)
}

export const forceUnlock: typeof admin.forceUnlock = async (sql, lock) => {
  // What listLocks() gave may be passed on whole.
  const listed = { user: true, login: true, holder: true, expiresAt: true }
  checkOptions('forceUnlock()', lock, { id: true, docType: true, by: true, fence: true, ...listed })
  return admin.forceUnlock(sql, lock)
}
