import type pg from 'pg'
import type { DataSource, EntityManager, QueryRunner } from 'typeorm'
import { afterSiblings } from './current-db.js'
import type { Nesting } from './nesting.js'

/** TypeORM's statements are prepared from this use on: many have values written into them, and never recur. */
const PREPARE_THRESHOLD = 8

/** What a runner needs of the handler call that it serves. */
interface Host {
  readonly db: EntityManager
  readonly open: boolean
  readonly nesting: Nesting
  query(config: pg.QueryConfig, threshold?: number): Promise<pg.QueryResult>
  misuse(message: string): Error
}

/** A value that pg cannot serialise would break a prepared statement. */
const isPlain = (value: unknown): boolean =>
  typeof value !== 'object' || value === null || value instanceof Date || Buffer.isBuffer(value)

/** A QueryRunner inside the engine's transaction. To it, that is already open, and its own transactions are savepoints. */
export function createScopedRunner(dataSource: DataSource, host: Host): QueryRunner {
  const runner = dataSource.driver.createQueryRunner('master')
  const manager = dataSource.createEntityManager(runner)
  const { nesting } = host
  const client = {
    query(query: string | pg.QueryConfig | pg.Submittable, values?: unknown[]): Promise<pg.QueryResult> {
      if (typeof query === 'string') {
        return host.query({ text: query, values }, values?.length && values.every(isPlain) ? PREPARE_THRESHOLD : 0)
      }
      if ('submit' in query) throw host.misuse('A handler cannot use streams or cursors. Read in pages instead.')
      return host.query({ values, ...query, name: undefined })
    },
  }
  const connected = Promise.resolve(client)
  const transaction = manager.transaction.bind(manager) as (...given: unknown[]) => Promise<unknown>
  Object.assign(manager, { transaction: (...given: unknown[]) => afterSiblings(host, () => transaction(...given)) })
  // With no nested transaction open, these are plain COMMIT and ROLLBACK, which the host refuses.
  return Object.assign(runner, {
    manager,
    isTransactionActive: true,
    connect: () => connected,
    release: () => Promise.resolve(),
    async startTransaction(): Promise<void> {
      // Counted first, for whatever is sent from now on falls behind the savepoint.
      nesting.begin()
      await runner.query(`SAVEPOINT nested_${nesting.size}`)
    },
    async commitTransaction(): Promise<void> {
      await runner.query(nesting.size > 0 ? `RELEASE nested_${nesting.size}` : 'COMMIT')
      nesting.commit()
    },
    async rollbackTransaction(): Promise<void> {
      const name = `nested_${nesting.size}`
      await runner.query(nesting.size > 0 ? `ROLLBACK TO ${name}; RELEASE ${name}` : 'ROLLBACK')
      if (nesting.rollBack()) return
      throw host.misuse('A nested transaction was rolled back, and took a query from outside it along. Await it first.')
    },
  })
}

/**
 * Tells TypeORM's subscribers how the real transaction ended. The event's `manager` works, on the pool. The runner's
 * own must stay dead, for a handler that has outlived its request may still hold it.
 */
export async function tellSubscribers(
  dataSource: DataSource,
  queryRunner: QueryRunner,
  end: 'Commit' | 'Rollback',
): Promise<void> {
  Object.assign(queryRunner, { isTransactionActive: false })
  const event = { dataSource, connection: dataSource, queryRunner, manager: dataSource.manager }
  const tell = (hook: 'beforeTransactionRollback' | `afterTransaction${typeof end}`): Promise<unknown> =>
    Promise.all(dataSource.subscribers.map(async (subscriber) => subscriber[hook]?.(event)))
  if (end === 'Rollback') await tell('beforeTransactionRollback')
  await tell(`afterTransaction${end}`)
}
