/**
 * The lock under which one process at a time runs an app's TypeORM migrations.
 *
 * It is an advisory lock of a transaction, since a session's would not survive PgBouncer. That transaction has a
 * connection of its own, outside the pool, so migrations may commit as often as they like, or use no transaction.
 *
 * That connection could end while a migration goes on, or while its commit is under way. So a migration's transaction
 * takes a second lock, and only then confirms that the first is still held. The next holder waits for the second lock
 * before it reads which migrations have run.
 */
import { setTimeout as sleep } from 'node:timers/promises'
import type pg from 'pg'
import { type DataSource, type Migration, MigrationExecutor, type QueryRunner } from 'typeorm'
import { createLogger } from '../core/logger.js'
import { describeError, SetupError } from '../core/setup-error.js'
import { poolOf } from './pool-of.js'

const POLL_MS = 250

// Workers of different versions must agree on the keys.
const TRY_LOCK = 'SELECT WHERE pg_try_advisory_xact_lock(32199698154812262)'
const COMMIT_LOCK = 'SELECT pg_advisory_xact_lock(32199698154812263)'

const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SELECT set_config(name, '0', true) FROM pg_settings
  WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')`

/** Does what `dataSource.runMigrations()` does, under the lock. With nothing to run, it takes no lock. */
export async function runMigrationsOnce(
  dataSource: DataSource,
  options: Parameters<DataSource['runMigrations']>[0] = {},
): Promise<Migration[]> {
  if (await isUpToDate(dataSource)) return []
  return withLock(dataSource, async (confirmLock) => {
    class Executor extends MigrationExecutor {
      protected override async insertExecutedMigration(runner: QueryRunner, migration: Migration): Promise<void> {
        await super.insertExecutedMigration(runner, migration)
        await runner.query(COMMIT_LOCK)
        await confirmLock()
      }
    }
    const executor = new Executor(dataSource)
    executor.transaction = options.transaction ?? dataSource.options.migrationsTransactionMode ?? 'all'
    executor.fake = options.fake ?? false
    await dataSource.query(COMMIT_LOCK)
    return executor.executePendingMigrations()
  })
}

async function isUpToDate(dataSource: DataSource): Promise<boolean> {
  const { migrationsTableName = 'migrations' } = dataSource.options
  const runner = dataSource.createQueryRunner()
  try {
    // TypeORM 0.3 creates a missing table when it is asked what is pending, and two processes could collide in that.
    if (!(await runner.hasTable(dataSource.driver.buildTableName(migrationsTableName, dataSource.driver.schema))))
      return false
    return (await new MigrationExecutor(dataSource, runner).getPendingMigrations()).length === 0
  } finally {
    await runner.release()
  }
}

async function withLock<T>(dataSource: DataSource, work: (confirmLock: () => Promise<void>) => Promise<T>): Promise<T> {
  const { Client, options } = poolOf(dataSource)!
  let loss: unknown
  const holder = new Client(options).on('error', (error) => (loss ??= error))
  // pg wants one query at a time.
  let asked: Promise<unknown> = Promise.resolve()
  const confirmLock = async (): Promise<void> => {
    asked = asked.then(() => holder.query(''))
    await asked.catch((error: unknown) => {
      throw new SetupError(`The lock on migrations went with its connection (${describeError(loss ?? error)}).`)
    })
  }
  await holder.connect()
  let heartbeat: NodeJS.Timeout | undefined
  try {
    await acquire(holder)
    // PgBouncer can be set to end a transaction that is idle. A failure here shows at the next confirmation.
    heartbeat = setInterval(() => void confirmLock().catch(() => {}), POLL_MS)
    return await work(confirmLock)
  } finally {
    clearInterval(heartbeat)
    await holder.end()
  }
}

/** It polls, because a statement that waited would hold a snapshot, for which CREATE INDEX CONCURRENTLY waits in turn. */
async function acquire(holder: pg.Client): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    await holder.query(BEGIN)
    if ((await holder.query(TRY_LOCK)).rowCount) return
    await holder.query('ROLLBACK')
    if (attempt === 1) createLogger(process.stderr).info({}, 'Waiting for another process to migrate')
    await sleep(POLL_MS)
  }
}
