import type { Sql } from '../postgres/sql.js'

/** A broker login, with its user's number. */
export interface Login {
  login: string
  user: number
  /** Whether a worker has seen it. Its number is then fixed. */
  inUse: boolean
}

/** SQL for the number of the login that `login` gives. */
export const numberOf = (login: string): string =>
  `(SELECT user_id FROM reprise_data.logins known WHERE known.login = ${login})`

/** SQL for the array of a user's logins. */
export const loginsOf = (user: string): string =>
  `ARRAY(SELECT known.login FROM reprise_data.logins known WHERE known.user_id = ${user} ORDER BY 1)`

const LOGINS = 'SELECT login, user_id::float8 AS "user", in_use AS "inUse" FROM reprise_data.logins'

/** Every login, or those of one user. */
export const listLogins = (sql: Sql, user?: number): Promise<Login[]> =>
  sql(`${LOGINS} WHERE $1::bigint IS NULL OR user_id = $1 ORDER BY login`, [user ?? null])

export const findLogin = async (sql: Sql, login: string): Promise<Login | undefined> =>
  (await sql<Login>(`${LOGINS} WHERE login = $1`, [login]))[0]

/** Until the transaction ends, keeps out other operators, and workers that see a login for the first time. */
export const lockLogins = (sql: Sql): Promise<unknown> =>
  sql('LOCK TABLE reprise_data.logins IN SHARE ROW EXCLUSIVE MODE')

/**
 * Returns a login's number. A new login gets `user`, or else an automatic one. It is one statement, so a worker and
 * `reprise user add` take turns on the login's row.
 * @param inUse Whether this fixes the number.
 */
export async function addLogin(sql: Sql, login: string, inUse: boolean, user?: number): Promise<number> {
  const [row] = await sql<{ user: string }>(
    `INSERT INTO reprise_data.logins AS old (login, user_id, in_use)
     VALUES ($1, coalesce(${numberOf('$1')}, $3, nextval('reprise_data.user_numbers')), $2)
     ON CONFLICT (login) DO UPDATE SET in_use = old.in_use OR $2
     RETURNING user_id::text AS user`,
    [login, inUse, user ?? null],
  )
  return Number(row!.user)
}

export const renumberLogin = (sql: Sql, login: string, user: number): Promise<unknown> =>
  sql('UPDATE reprise_data.logins SET user_id = $2 WHERE login = $1', [login, user])

/** Makes sure that no new login gets an automatic number that one has already. */
export const skipUsedNumbers = (sql: Sql): Promise<unknown> =>
  sql(`SELECT setval('reprise_data.user_numbers', max(user_id)) FROM reprise_data.logins
    HAVING max(user_id) >= (SELECT last_value FROM reprise_data.user_numbers)`)
