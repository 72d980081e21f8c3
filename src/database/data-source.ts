import pg from 'pg'
import { DataSource, type DataSourceOptions } from 'typeorm'
import type { ReplyTableOptions } from '../../entities/reply-table.js'
import { requiredSetting, setting } from '../settings.js'
import { explainConnectError } from './connect-error.js'
import { applyMigrations } from './migrate.js'
import { sqlOf } from './sql.js'

export type PostgresOptions = Partial<Extract<DataSourceOptions, { type: 'postgres' }>>

/** A DataSource as Reprise likes it: from `DATABASE_URL`, and with a bound on connecting. Not yet initialised. */
export const createDataSource = (options: PostgresOptions = {}): DataSource =>
  new DataSource({
    type: 'postgres',
    poolSize: setting('poolSize'),
    connectTimeoutMS: 5000,
    applicationName: 'reprise',
    // TypeORM would switch to pg-native wherever it finds it, and a worker cannot run on that.
    driver: { ...pg, native: null },
    ...options,
    url: options.url ?? requiredSetting('databaseUrl'),
    // pg would close a connection after ten idle seconds, and its prepared statements with it.
    extra: {
      keepAlive: true,
      idleTimeoutMillis: 300_000,
      allowExitOnIdle: true,
      ...(options.extra as object | undefined),
    },
  })

/** Initialises a DataSource unless it already is. @throws SetupError that says what to do. */
export async function initialize(dataSource: DataSource): Promise<DataSource> {
  if (dataSource.isInitialized) return dataSource
  try {
    return await dataSource.initialize()
  } catch (error) {
    // The app's own entities and migrations fail here too, in words that are better than ours.
    if (error instanceof Error && ('query' in error || error.stack?.includes('metadata-builder'))) throw error
    throw explainConnectError((dataSource.options as PostgresOptions).url ?? '', error)
  }
}

/** Creates or upgrades Reprise's own tables, and no others. Safe from many workers at once. Returns what it applied. */
export async function migrate(dataSource: DataSource, options?: ReplyTableOptions): Promise<string[]> {
  await initialize(dataSource)
  return applyMigrations(sqlOf(dataSource), options)
}
