import type { SqlPool } from '../postgres/pool.js'
import type { Sql } from '../postgres/sql.js'
import { FIRST_AUTOMATIC_USER } from '../core/users.js'
import { SetupError } from '../core/setup-error.js'
import { addLogin, findLogin, listLogins, lockLogins, renumberLogin } from '../store/logins.js'
import { addRights, listRights, removeRights } from '../store/rights.js'

/** A number, with the logins that have it and the rights that belong to it. */
export interface User {
  user: number
  logins: string[]
  rights: string[]
  /** Whether a worker has seen one of its logins, whose number is then fixed. */
  inUse: boolean
}

/** A user's number, or one of its logins. */
export type UserName = number | string

/** Every user that has a login or a right, or only the one with this number. */
export async function listUsers(sql: Sql, only?: number): Promise<User[]> {
  const users = new Map<number, User>()
  const userOf = (user: number): User =>
    users.get(user) ?? users.set(user, { user, logins: [], rights: [], inUse: false }).get(user)!
  for (const { user, login, inUse } of await listLogins(sql, only)) {
    userOf(user).logins.push(login)
    userOf(user).inUse ||= inUse
  }
  for (const { user, name } of await listRights(sql, only)) userOf(user).rights.push(name)
  return [...users.values()].sort((a, b) => a.user - b.user)
}

/** Keeps out other operators, and workers that see a login for the first time, between a check and its write. */
const exclusively = <T>(pool: SqlPool, work: (sql: Sql) => Promise<T>): Promise<T> =>
  pool.transaction(async (sql) => {
    await lockLogins(sql)
    return work(sql)
  })

async function numberOrNew(sql: Sql, login: string): Promise<number> {
  if (!login) throw new SetupError('A login cannot be empty.')
  return addLogin(sql, login, false)
}

async function chosenNumber(sql: Sql, login: string, id: number): Promise<number> {
  if (!Number.isInteger(id) || id < 0 || id >= FIRST_AUTOMATIC_USER) {
    throw new SetupError(`A chosen number must be from 0 to ${FIRST_AUTOMATIC_USER - 1}; got ${id}.`)
  }
  const logins = (await listUsers(sql, id))[0]?.logins ?? []
  if (logins.length === 0 || logins.includes(login)) return id
  throw new SetupError(`Number ${id} belongs to the login "${logins[0]}". To make them one user, use --same-as.`)
}

async function sharedNumber(sql: Sql, other: string): Promise<number> {
  const found = await findLogin(sql, other)
  if (found) return found.user
  throw new SetupError(`There is no login "${other}". Add it first, or see "reprise user list".`)
}

async function renumber(sql: Sql, login: string, from: number, to: number): Promise<void> {
  if ((await findLogin(sql, login))!.inUse) {
    throw new SetupError(
      `The login "${login}" is in use as user ${from}. Its number cannot change: its stored replies are kept ` +
        'under that number, so a resend would run again. Use a new login.',
    )
  }
  await renumberLogin(sql, login, to)
  if (from < FIRST_AUTOMATIC_USER || (await listLogins(sql, from)).length > 0) return
  // An automatic number that no login has can never be used again, so what was granted to the login follows it.
  await addRights(sql, to, await removeRights(sql, from))
}

/** Gives a login a chosen number, another login's, or else an automatic one. Repeating it changes nothing. */
export const addUser = (
  pool: SqlPool,
  login: string,
  { id, sameAs }: { id?: number; sameAs?: string },
): Promise<User> =>
  exclusively(pool, async (sql) => {
    let wanted = id === undefined ? undefined : await chosenNumber(sql, login, id)
    if (sameAs !== undefined) wanted = await sharedNumber(sql, sameAs)
    const present = await numberOrNew(sql, login)
    if (wanted !== undefined && wanted !== present) await renumber(sql, login, present, wanted)
    return (await listUsers(sql, wanted ?? present))[0]!
  })

/** Grants a right, and returns the user's number. A login that was not seen yet gets one. */
export const grant = (pool: SqlPool, name: UserName, right: string): Promise<number> =>
  exclusively(pool, async (sql) => {
    if (!/^\S+$/.test(right)) throw new SetupError(`A right is one word, such as r_admin; got "${right}".`)
    const user = typeof name === 'string' ? await numberOrNew(sql, name) : name
    if (user >= FIRST_AUTOMATIC_USER && (await listUsers(sql, user)).length === 0) {
      throw new SetupError(`No login has number ${user} yet, and any new one might get it. Grant to the login instead.`)
    }
    await addRights(sql, user, [right])
    return user
  })

/** Revokes a right, and returns whether the user had it. */
export const revoke = (pool: SqlPool, name: UserName, right: string): Promise<boolean> =>
  exclusively(pool, async (sql) => {
    const user = typeof name === 'string' ? (await findLogin(sql, name))?.user : name
    return user !== undefined && (await removeRights(sql, user, right)).length > 0
  })
