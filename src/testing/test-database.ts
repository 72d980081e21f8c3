import type { DataSource, DataSourceOptions } from 'typeorm'
import type { ReplyTableOptions } from '../core/reply-table.js'
import { createDataSource, type PostgresOptions } from '../postgres/data-source.js'
import { migrate } from '../store/schema.js'
import { createScratchDatabase } from '../local/scratch-database.js'
import { type Database, startDatabase } from '../local/servers.js'

/** Whatever could lead a test to the app's real database or cache, as an option of TypeORM's or of pg's. */
// prettier-ignore
const ELSEWHERE = new Set([
  'url', 'connectionString', 'host', 'port', 'user', 'username', 'password', 'database', 'ssl', 'stream',
  'replication', 'cache',
])

const withoutAddress = (options: object = {}): PostgresOptions =>
  Object.fromEntries(Object.entries(options).filter(([name]) => !ELSEWHERE.has(name)))

/** Registers something to undo on closing. */
export type Defer = (undo: () => unknown) => void

let server: Promise<Database> | undefined
let users = 0

/** The test apps that are open at one time share a server. */
async function useServer(defer: Defer): Promise<string> {
  const starting = (server ??= startDatabase())
  users++
  defer(async () => {
    if (--users > 0) return
    server = undefined
    await (await starting.catch(() => undefined))?.stop()
  })
  return (await starting).databaseUrl
}

/** A DataSource like the given one, on a new database that has the app's tables and Reprise's. */
export async function openTestDatabase(
  like: Partial<DataSourceOptions>,
  options: ReplyTableOptions,
  defer: Defer,
): Promise<DataSource> {
  const scratch = await createScratchDatabase(await useServer(defer))
  defer(() => scratch.drop())
  const { url } = scratch
  const { schema, extra, ...rest } = withoutAddress(like)
  const manual = { synchronize: false, migrationsRun: false, dropSchema: false }
  const dataSource = createDataSource({ ...rest, ...manual, schema, extra: withoutAddress(extra as object), url })
  await dataSource.initialize()
  defer(() => dataSource.isInitialized && dataSource.destroy())
  if (schema) await dataSource.query(`CREATE SCHEMA IF NOT EXISTS ${dataSource.driver.escape(schema)}`)
  const hasOwnMigrations = dataSource.migrations.some(({ name }) => !name?.startsWith('Reprise'))
  if (like.synchronize || !hasOwnMigrations) await dataSource.synchronize()
  if (hasOwnMigrations && (like.migrationsRun || !like.synchronize)) await dataSource.runMigrations()
  await migrate(dataSource, { replyTable: options.replyTable })
  return dataSource
}
