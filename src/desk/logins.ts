import type { Database } from '../database/database.js'

// One statement, so that it takes turns with `reprise user add` on the login's row.
const SIGN_IN = `
  INSERT INTO reprise_data.logins (login, user_id, in_use)
  VALUES ($1, coalesce((SELECT user_id FROM reprise_data.logins WHERE login = $1), nextval('reprise_data.user_numbers')), true)
  ON CONFLICT (login) DO UPDATE SET in_use = true
  RETURNING user_id::text`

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
    const [row] = await database.persist('look up a login', () => database.sql<{ user_id: string }>(SIGN_IN, [login]))
    this.#known.set(login, Number(row!.user_id))
    return Number(row!.user_id)
  }
}
