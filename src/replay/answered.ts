import type { Sql } from '../database/sql.js'
import { findLogin } from '../operations/users.js'
import type { Line } from './line.js'

const LINES_PER_QUERY = 5000

/** How many of these lines have a stored reply, and how many of those are refusals. It writes nothing. */
export async function countAnswered(
  sql: Sql,
  table: string,
  lines: Iterable<Line>,
  login: string | undefined,
): Promise<{ answered: number; refused: number }> {
  const ownNumber = login === undefined ? undefined : (await findLogin(sql, login))?.user
  const total = { answered: 0, refused: 0 }
  const keys: object[] = []
  const count = async (): Promise<void> => {
    const [found] = await sql<typeof total>(
      `SELECT count(*)::int AS answered, (count(*) FILTER (WHERE status <> 200))::int AS refused
       FROM json_to_recordset($1::json) AS line (request_id text, operation text, sender bigint, user_id bigint)
       JOIN ${table} USING (request_id, operation, sender, user_id)`,
      [JSON.stringify(keys.splice(0))],
    )
    total.answered += found!.answered
    total.refused += found!.refused
  }
  for (const { id, operation, onBehalfOf, recorded } of lines) {
    const sender = recorded?.sender ?? ownNumber
    if (keys.push({ request_id: id, operation, sender, user_id: onBehalfOf ?? sender }) >= LINES_PER_QUERY)
      await count()
  }
  await count()
  return total
}
