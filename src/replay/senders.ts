import type { Sql } from '../database/sql.js'
import { SetupError } from '../setup-error.js'

/** Runs `work` in a transaction. */
export type Transact = (work: (sql: Sql) => Promise<void>) => Promise<void>

/**
 * Gives a journal's logins the numbers that they had, where the restored database is older than their first request.
 * Otherwise a number could go to another login, and its locks and stored replies with it.
 * @throws SetupError if the database disagrees with the journal.
 */
export const restoreSenders = (transact: Transact, senders: ReadonlyMap<string, number>): Promise<void> =>
  transact(async (sql) => {
    await sql('LOCK TABLE reprise_data.logins IN SHARE ROW EXCLUSIVE MODE')
    for (const [login, sender] of senders) {
      const rows = await sql<{ login: string; user: number }>(
        'SELECT login, user_id::float8 AS "user" FROM reprise_data.logins WHERE login = $1 OR user_id = $2',
        [login, sender],
      )
      const own = rows.find((row) => row.login === login)
      if (own && own.user !== sender) {
        throw new SetupError(
          `The login "${login}" is user ${sender} in the journal, but ${own.user} in the database. ` +
            'Restore the database again, and replay before any worker starts. Nothing was run.',
        )
      }
      if (!own && rows[0] && !rows.some((row) => senders.get(row.login) === sender)) {
        throw new SetupError(
          `The login "${login}" is user ${sender} in the journal, but the database has that number for ` +
            `"${rows[0].login}". If they are one user, join them with "reprise user add --same-as". If not, ` +
            'restore the database again, and replay before any worker starts. Nothing was run.',
        )
      }
      await sql(
        `INSERT INTO reprise_data.logins (login, user_id, in_use) VALUES ($1, $2, true)
         ON CONFLICT (login) DO UPDATE SET in_use = true`,
        [login, sender],
      )
    }
    await sql(
      `SELECT setval('reprise_data.user_numbers', max(user_id)) FROM reprise_data.logins
       HAVING max(user_id) >= (SELECT last_value FROM reprise_data.user_numbers)`,
    )
  })
