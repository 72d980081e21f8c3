import pg from 'pg'
import { applyMigrations } from '../../src/store/migrations.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { servers } from '../support/servers.js'

/**
 * A migrated database on which a test calls handlers itself, and so decides how requests are grouped.
 * Its connections have a time zone and type parsers that no statement may depend on.
 */
export function useDirect() {
  let database, pool
  const names = new Map()
  const sql = async (text, values?) => (await pool.query(text, values)).rows

  before(async () => {
    database = await createScratchDatabase(servers().databaseUrl)
    const options = '-c TimeZone=Asia/Kathmandu -c DateStyle=German -c synchronous_commit=off'
    const types = { getTypeParser: (oid) => (oid === 25 ? String : (text) => ({ unparsed: text })) }
    pool = new pg.Pool({ connectionString: database.url, pipeline: true, options, types })
    pool.on('error', () => {})
    await applyMigrations(sql)
  })
  after(async () => {
    await pool.end()
    await database.drop()
  })

  async function begin() {
    const client = await pool.connect()
    const pending = [client.query('BEGIN')]
    const prepared = async (text, values?) => {
      if (!names.has(text)) names.set(text, `statement${names.size}`)
      return (await client.query({ name: names.get(text), text, values })).rows
    }
    const later = (text, values) => void pending.push(prepared(text, values))
    const end = (command) => Promise.all([...pending, client.query(command)]).finally(() => client.release())
    return { sql: Object.assign(prepared, { later }), commit: () => end('COMMIT'), rollback: () => end('ROLLBACK') }
  }

  /** Each request is `{ user, ...fields }`. Returns its reply with its headers, or its refusal's code. */
  async function runIn(transaction, { definition }, requests) {
    const contexts = requests.map(({ user, recordedAt, ...fields }) => {
      const headers = {}
      const input = definition.input['~standard'].validate(fields).value
      return { input, request: { user, recordedAt }, headers, setHeader: (name, value) => (headers[name] = value) }
    })
    const results = await definition.runMany(contexts, transaction)
    return results.map((result, index) => result.code ?? { ...result, ...contexts[index].headers })
  }

  async function run(handler, requests) {
    const transaction = await begin()
    try {
      return await runIn(transaction, handler, requests)
    } finally {
      await transaction.commit()
    }
  }

  return { sql, begin, runIn, run }
}

/** How many connections to this database wait for a row. */
export async function waiters(sql) {
  const [{ count }] = await sql(
    `SELECT count(*)::text FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
  )
  return Number(count)
}

/** The rows of Reprise's tables that this connection has read, by whatever scan, and not yet reported. */
export async function rowsRead(sql) {
  const [{ count }] = await sql(
    `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::text AS count
     FROM pg_class WHERE relnamespace = 'reprise_data'::regnamespace`,
  )
  return Number(count)
}
