import type pg from 'pg'
import type { DataSource, EntityManager, QueryRunner } from 'typeorm'
import { afterSiblings } from './current-db.js'
import type { Nesting } from './nesting.js'

const ISOLATION_LEVELS = ['READ UNCOMMITTED', 'READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE']

/** What a runner needs of the handler call that it serves. */
interface Host {
  readonly db: EntityManager
  readonly open: boolean
  readonly nesting: Nesting
  query(config: pg.QueryConfig): Promise<pg.QueryResult>
  misuse(message: string): Error
}

/** A QueryRunner inside the engine's transaction. To it, that is already open, and its own transactions are savepoints. */
export function createScopedRunner(dataSource: DataSource, host: Host): QueryRunner {
  const runner = dataSource.driver.createQueryRunner('master')
  const manager = dataSource.createEntityManager(runner)
  const { nesting } = host
  const client = {
    query(query: string | pg.QueryConfig | pg.Submittable, values?: unknown[]): Promise<pg.QueryResult> {
      if (typeof query === 'string') return host.query({ text: query, values })
      if ('submit' in query) throw host.misuse('A handler cannot use streams or cursors. Read in pages instead.')
      return host.query({ values, ...query, name: undefined })
    },
  }
  const connected = Promise.resolve(client)
  const transaction = manager.transaction.bind(manager) as (...given: unknown[]) => Promise<unknown>
  Object.assign(manager, {
    transaction: (...given: unknown[]) => afterSiblings(host, () => transaction(...given)),
    preload: (...given: Parameters<EntityManager['preload']>) => preloadIn(dataSource, manager, given),
  })
  // With no nested transaction open, these are plain COMMIT and ROLLBACK, which the host refuses.
  return Object.assign(runner, {
    manager,
    isTransactionActive: true,
    connect: () => connected,
    release: () => Promise.resolve(),
    async startTransaction(isolation?: string): Promise<void> {
      if (isolation) await requireIsolation(host, isolation)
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

/** TypeORM's `preload` reads through the DataSource's own manager, so it is shown a DataSource whose manager is ours. */
function preloadIn(
  dataSource: DataSource,
  manager: EntityManager,
  given: Parameters<EntityManager['preload']>,
): unknown {
  const value: unknown = Object.create(dataSource, { manager: { value: manager } })
  // Before TypeORM 1.0, a manager calls its DataSource `connection`.
  const view = Object.create(manager, { dataSource: { value }, connection: { value } }) as EntityManager
  return dataSource.manager.preload.apply(view, given)
}

/** A savepoint has the isolation of the transaction around it, which must be no weaker than the one asked for. */
async function requireIsolation(host: Host, wanted: string): Promise<void> {
  const { rows } = await host.query({ text: 'SHOW transaction_isolation' })
  const actual = (rows[0] as { transaction_isolation: string }).transaction_isolation.toUpperCase()
  if (ISOLATION_LEVELS.slice(0, ISOLATION_LEVELS.indexOf(actual) + 1).includes(wanted.toUpperCase())) return
  throw host.misuse(
    `db.transaction() asks for ${wanted} inside a request that runs at ${actual}. Set the handler's isolation option.`,
  )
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
