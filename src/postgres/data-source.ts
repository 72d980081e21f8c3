import pg from 'pg'
import { DataSource, type DataSourceOptions } from 'typeorm'
import { requiredSetting, setting } from '../core/settings.js'
import { explainConnectError } from './connect-error.js'
import { runMigrationsOnce } from './migration-lock.js'

export type PostgresOptions = Partial<Extract<DataSourceOptions, { type: 'postgres' }>>

/**
 * A DataSource as Reprise likes it: from `DATABASE_URL`, with a bound on connecting, and with a lock around its
 * migrations. Not yet initialised.
 */
export function createDataSource(options: PostgresOptions = {}): DataSource {
  const dataSource = new DataSource({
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
  dataSource.runMigrations = (how) => runMigrationsOnce(dataSource, how)
  return dataSource
}

/**
 * Initialises a DataSource unless it already is, with `migrationsRun` under a lock.
 * @throws SetupError that says what to do, if it cannot connect.
 */
export async function initialize(dataSource: DataSource): Promise<DataSource> {
  if (dataSource.isInitialized) return dataSource
  // TypeORM connects, loads the entities and migrates in one call, so two of those steps are replaced while it lasts.
  const { driver } = dataSource
  const connect = driver.connect.bind(driver)
  const runMigrations = dataSource.runMigrations.bind(dataSource)
  const { url = '' } = dataSource.options as PostgresOptions
  driver.connect = () => connect().catch((error: unknown) => Promise.reject(explainConnectError(url, error)))
  dataSource.runMigrations = (how) => runMigrationsOnce(dataSource, how)
  try {
    return await dataSource.initialize()
  } finally {
    driver.connect = connect
    dataSource.runMigrations = runMigrations
  }
}
