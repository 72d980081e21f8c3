import pg from 'pg'
import { requiredSetting } from '../core/settings.js'
import { explainConnectError } from './connect-error.js'
import type { Sql } from './sql.js'

/** The database, for tools that have no need to load TypeORM. */
export interface SqlPool {
  readonly sql: Sql
  /** Runs `work` in a transaction, which commits unless it throws. */
  transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T>
  close(): Promise<void>
}

const sqlOn =
  (target: pg.Pool | pg.PoolClient): Sql =>
  async <Row>(text: string, values?: readonly unknown[]) =>
    (await target.query(text, values && [...values])).rows as Row[]

/** Connects at once. @throws SetupError that says what to do. */
export async function openPool(url = requiredSetting('databaseUrl')): Promise<SqlPool> {
  const pool = new pg.Pool({
    connectionString: url,
    max: 4,
    connectionTimeoutMillis: 5000,
    application_name: 'reprise',
  })
  // A lost connection fails the query that next uses it; unheard, it would end the process.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
  try {
    await pool.query('')
  } catch (error) {
    // After some failures, such as a PGPORT that is no number, the pool would never end.
    void pool.end()
    throw explainConnectError(url, error)
  }
  return {
    sql: sqlOn(pool),
    async transaction(work) {
      const client = await pool.connect()
      let committed = false
      try {
        await client.query('BEGIN ISOLATION LEVEL READ COMMITTED')
        const result = await work(sqlOn(client))
        await client.query('COMMIT')
        committed = true
        return result
      } finally {
        client.release(!committed)
      }
    },
    close: () => pool.end(),
  }
}
