import type { Sql } from '../postgres/sql.js'
import { SetupError } from '../core/setup-error.js'
import { addLogin, listLogins, lockLogins, skipUsedNumbers } from '../store/logins.js'

/** Runs `work` in a transaction. */
export type Transact = (work: (sql: Sql) => Promise<void>) => Promise<void>

/**
 * Gives a journal's logins the numbers that they had, where the restored database is older than their first request.
 * Otherwise a number could go to another login, and its locks and stored replies with it.
 * @throws SetupError if the database disagrees with the journal.
 */
export const restoreSenders = (transact: Transact, senders: ReadonlyMap<string, number>): Promise<void> =>
  transact(async (sql) => {
    await lockLogins(sql)
    const known = await listLogins(sql)
    for (const [login, sender] of senders) {
      const rows = known.filter((row) => row.login === login || row.user === sender)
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
      await addLogin(sql, login, true, sender)
    }
    await skipUsedNumbers(sql)
  })
