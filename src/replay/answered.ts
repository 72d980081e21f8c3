import type { Sql } from '../postgres/sql.js'
import { findLogin } from '../store/logins.js'
import { countReplies, type ReplyKey } from '../store/replies.js'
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
  const keys: ReplyKey[] = []
  const count = async (): Promise<void> => {
    const found = await countReplies(sql, table, keys.splice(0))
    total.answered += found.answered
    total.refused += found.refused
  }
  for (const { id, operation, onBehalfOf, recorded } of lines) {
    const sender = recorded?.sender ?? ownNumber
    if (sender === undefined) continue
    if (keys.push({ id, operation, sender, user: onBehalfOf ?? sender }) >= LINES_PER_QUERY) await count()
  }
  await count()
  return total
}
