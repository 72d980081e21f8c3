import type { Connection } from '../postgres/connection.js'
import { array, type Sql } from '../postgres/sql.js'

const OF_USERS = `SELECT user_id || ' ' || name FROM reprise_data.rights WHERE user_id = ANY(${array(1, 'bigint')}::bigint[])`

/** Reads these users' rights in a transaction, and returns the test for one. */
export async function readRights(
  connection: Connection,
  users: readonly number[],
): Promise<(user: number, right: string) => boolean> {
  const granted = new Set(users.length > 0 ? (await connection.rows<[string]>(OF_USERS, [users])).flat() : [])
  return (user, right) => granted.has(`${user} ${right}`)
}

/** Every right that is granted, or those of one user. */
export const listRights = (sql: Sql, user?: number): Promise<{ user: number; name: string }[]> =>
  sql(
    `SELECT user_id::float8 AS "user", name FROM reprise_data.rights WHERE $1::bigint IS NULL OR user_id = $1 ORDER BY name`,
    [user ?? null],
  )

export const addRights = (sql: Sql, user: number, names: readonly string[]): Promise<unknown> =>
  sql('INSERT INTO reprise_data.rights (user_id, name) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING', [
    user,
    names,
  ])

/** Takes one right from a user, or all of them. Returns those that the user had. */
export async function removeRights(sql: Sql, user: number, name?: string): Promise<string[]> {
  const text = 'DELETE FROM reprise_data.rights WHERE user_id = $1 AND ($2::text IS NULL OR name = $2) RETURNING name'
  return (await sql<{ name: string }>(text, [user, name ?? null])).map((row) => row.name)
}
