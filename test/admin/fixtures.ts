import { openPool, type SqlPool } from '../../src/postgres/pool.js'

/** A pool on the site's database, as the commands have. Call it after `useSite`. */
export function usePool(site: { databaseUrl: string }): SqlPool {
  const pool = {} as SqlPool
  before(async () => Object.assign(pool, await openPool(site.databaseUrl)))
  after(() => pool.close())
  return pool
}

/** Puts a row in the parked table, and returns its id. */
export async function park(sql, given = {}): Promise<number> {
  const row = {
    kind: 'request',
    cause: 'failed',
    detail: 'It threw',
    operation: 'deposit',
    queue: 'unserved',
    properties: '{}',
    body: Buffer.from('{}'),
    ...given,
  }
  const places = Object.keys(row).map((_, index) => `$${index + 1}`)
  const text = `INSERT INTO reprise_data.parked (${Object.keys(row).join()}) VALUES (${places.join()}) RETURNING id::int`
  return (await sql(text, Object.values(row)))[0].id
}

/** The error with which a promise rejects. */
export const rejection = (promise: Promise<unknown>): Promise<Error> =>
  promise.then(
    () => Promise.reject(new Error('It did not fail')),
    (error) => error,
  )

/** A logger that keeps its warnings. */
export function keepingLogger() {
  const warnings: object[] = []
  return { warnings, debug() {}, info() {}, error() {}, warn: (fields) => void warnings.push(fields) }
}
