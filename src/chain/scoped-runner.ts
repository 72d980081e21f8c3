import type pg from 'pg'
import type { DataSource, EntityManager, QueryRunner } from 'typeorm'
import { afterSiblings } from './current-db.js'

/** TypeORM's statements are prepared from this use on: many have values written into them, and never recur. */
const PREPARE_THRESHOLD = 8

/** What a runner needs of the handler call that it serves. */
interface Host {
  readonly db: EntityManager
  readonly open: boolean
  readonly nested: (() => void)[][]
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
  const { nested } = host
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
      await runner.query(`SAVEPOINT nested_${nested.length + 1}`)
      nested.push([])
    },
    async commitTransaction(): Promise<void> {
      await runner.query(nested.length > 0 ? `RELEASE nested_${nested.length}` : 'COMMIT')
      const undo = nested.pop()!
      nested.at(-1)?.push(...undo)
    },
    async rollbackTransaction(): Promise<void> {
      const name = `nested_${nested.length}`
      await runner.query(nested.length > 0 ? `ROLLBACK TO ${name}; RELEASE ${name}` : 'ROLLBACK')
      for (const undo of nested.pop()!) undo()
    },
  })
}

/** The runner as subscribers see it after the transaction: its `manager` works, on the pool. */
export const detach = (runner: QueryRunner, dataSource: DataSource): QueryRunner =>
  Object.assign(runner, { manager: dataSource.manager, isTransactionActive: false })
