import { type Database, DatabaseAway } from '../postgres/database.js'
import { isDiskTrouble, isReadOnly } from '../postgres/sql-errors.js'
import { addLogin } from '../store/logins.js'

/** The user numbers of broker logins. Once a login is in use its number cannot change, so it is kept. */
export class Logins {
  readonly #known = new Map<string, number | Promise<number>>()

  constructor(private readonly database: Database) {
    // It may come back as a restored backup, which has not seen these logins.
    database.on('away', () => this.#known.clear())
  }

  /** A new login gets its number in a commit of its own: one that was rolled back would change its requests' keys. */
  numberOf(login: string): number | Promise<number> {
    let number = this.#known.get(login)
    if (number === undefined) this.#known.set(login, (number = this.#signIn(login)))
    return number
  }

  async #signIn(login: string): Promise<number> {
    const { database } = this
    // No request of this login reaches the chain, which would otherwise notice the outage and let callers have a 503.
    const noteOutage = (cause: unknown): never => {
      if (!isReadOnly(cause) && !isDiskTrouble(cause)) throw cause
      database.markAway(cause)
      throw new DatabaseAway('The database takes no writes', { cause })
    }
    const number = await database.persist('look up a login', () =>
      addLogin(database.sql, login, true).catch(noteOutage),
    )
    this.#known.set(login, number)
    return number
  }
}
