import type { SqlPool } from '../database/pool.js'
import type { Sql } from '../database/sql.js'
import { FIRST_AUTOMATIC_USER } from '../protocol/users.js'
import { SetupError } from '../setup-error.js'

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
export const listUsers = (sql: Sql, only?: number): Promise<User[]> =>
  sql<User>(
    `SELECT user_id::float8 AS "user", coalesce(logins, '{}') AS logins, coalesce(rights, '{}') AS rights,
       coalesce(in_use, false) AS "inUse"
     FROM (SELECT user_id, array_agg(login ORDER BY login) AS logins, bool_or(in_use) AS in_use
           FROM reprise_data.logins GROUP BY user_id) logins
     FULL JOIN (SELECT user_id, array_agg(name ORDER BY name) AS rights
                FROM reprise_data.rights GROUP BY user_id) rights USING (user_id)
     WHERE $1::bigint IS NULL OR user_id = $1 ORDER BY user_id`,
    [only ?? null],
  )

/** A login's number, if it has one. */
export async function findLogin(sql: Sql, login: string): Promise<{ user: number; inUse: boolean } | undefined> {
  const text = 'SELECT user_id::float8 AS "user", in_use AS "inUse" FROM reprise_data.logins WHERE login = $1'
  return (await sql<{ user: number; inUse: boolean }>(text, [login]))[0]
}

/** Keeps out other operators, and workers that see a login for the first time, between a check and its write. */
const exclusively = <T>(pool: SqlPool, work: (sql: Sql) => Promise<T>): Promise<T> =>
  pool.transaction(async (sql) => {
    await sql('LOCK TABLE reprise_data.logins IN SHARE ROW EXCLUSIVE MODE')
    return work(sql)
  })

async function numberOrNew(sql: Sql, login: string): Promise<number> {
  if (!login) throw new SetupError('A login cannot be empty.')
  await sql(
    `INSERT INTO reprise_data.logins (login, user_id)
     SELECT $1, nextval('reprise_data.user_numbers') WHERE NOT EXISTS (SELECT FROM reprise_data.logins WHERE login = $1)`,
    [login],
  )
  return (await findLogin(sql, login))!.user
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
  await sql('UPDATE reprise_data.logins SET user_id = $2 WHERE login = $1', [login, to])
  if (from < FIRST_AUTOMATIC_USER) return
  // An automatic number that no login has can never be used again, so what was granted to the login follows it.
  await sql(
    `WITH moved AS (
       DELETE FROM reprise_data.rights WHERE user_id = $1 AND NOT EXISTS (SELECT FROM reprise_data.logins WHERE user_id = $1)
       RETURNING name)
     INSERT INTO reprise_data.rights (user_id, name) SELECT $2, name FROM moved ON CONFLICT DO NOTHING`,
    [from, to],
  )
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
    await sql('INSERT INTO reprise_data.rights (user_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING', [user, right])
    return user
  })

/** Revokes a right, and returns whether the user had it. */
export const revoke = (pool: SqlPool, name: UserName, right: string): Promise<boolean> =>
  exclusively(pool, async (sql) => {
    const user = typeof name === 'string' ? (await findLogin(sql, name))?.user : name
    const text = 'DELETE FROM reprise_data.rights WHERE user_id = $1 AND name = $2 RETURNING name'
    return (await sql(text, [user ?? null, right])).length > 0
  })
