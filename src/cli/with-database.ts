import { codeOf } from '../postgres/connect-error.js'
import { openPool, type SqlPool } from '../postgres/pool.js'
import { describeError, SetupError } from '../core/setup-error.js'

const MIGRATE = 'Run "reprise migrate", or check DATABASE_URL and REPRISE_REPLY_TABLE.'
const REMEDIES: Record<string, string> = {
  '3F000': MIGRATE,
  '42P01': MIGRATE,
  '42501': 'Run "reprise doctor" for the GRANT statements.',
}

/** Runs a command's work on the database of `DATABASE_URL`. A missing table or privilege comes with its remedy. */
export async function withDatabase<T>(work: (pool: SqlPool) => Promise<T>): Promise<T> {
  const pool = await openPool()
  try {
    return await work(pool)
  } catch (cause) {
    const remedy = REMEDIES[codeOf(cause) ?? '']
    throw remedy ? new SetupError(`PostgreSQL says: ${describeError(cause)}. ${remedy}`, { cause }) : cause
  } finally {
    await pool.close()
  }
}
