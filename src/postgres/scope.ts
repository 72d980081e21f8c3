import { setImmediate as nextTurn } from 'node:timers/promises'
import type pg from 'pg'
import type { DataSource, EntityManager, QueryRunner } from 'typeorm'
import { markCalendarDates } from '../core/calendar-dates.js'
import type { Connection } from './connection.js'
import type { Parameter } from './sql.js'
import { effectOf } from './sql-effects.js'
import { isLockTimeout } from './sql-errors.js'
import { errorFields, type Logger } from '../core/logger.js'
import type { RequestInfo, TransactionContext, TransactionSql } from '../core/context.js'
import { inHandlerCall } from './current-db.js'
import { Nesting } from './nesting.js'
import { createScopedRunner, tellSubscribers } from './scoped-runner.js'
import { disowned } from './stray-errors.js'

/** One call of a handler or a hook, and its access to the transaction, which ends with the call. */
export class Scope {
  readonly nesting = new Nesting()
  #open = true
  #announced = false
  #reportedLate = false
  /** Whether it was given up while it ran, which is no mistake of the handler's. */
  #interrupted = false
  #misuse: Error | undefined
  #running = 0
  #onIdle: (() => void) | undefined
  #runner: QueryRunner | undefined
  #controller: AbortController | undefined

  constructor(
    private readonly connection: Connection,
    private readonly runtime: { readonly database: { readonly dataSource: DataSource }; readonly logger: Logger },
    private readonly requests: readonly RequestInfo[],
    /** A prepared statement can fail once after its table has changed, so only a call that is retried may use one. */
    private readonly mayPrepare = true,
  ) {}

  get open(): boolean {
    return this.#open
  }

  /** Made on first use: a handler on plain SQL does not pay for it. */
  get db(): EntityManager {
    return (this.#runner ??= createScopedRunner(this.runtime.database.dataSource, this)).manager
  }

  /** `fields`, and with them what belongs to the transaction. */
  extend<Fields extends object>(fields: Fields): Fields & TransactionContext {
    const db = (): EntityManager => this.db
    const signal = (): AbortSignal => (this.#controller ??= new AbortController()).signal
    const prepare = this.mayPrepare ? 'ofHandler' : undefined
    const sql = (async (text, values) => {
      // A text of several statements has a result for each.
      const results = [await this.query({ text, values: values as Parameter[] }, prepare)].flat()
      return results.at(-1)!.rows
    }) as TransactionSql
    const later: TransactionSql['later'] = (text, values = []) => {
      this.#admit(text, values)
      this.connection.later(text, values, prepare)
    }
    return {
      ...fields,
      sql: Object.assign(sql, { later }),
      get db() {
        return db()
      },
      get signal() {
        return signal()
      },
    }
  }

  /** Runs `work`. @throws also if it returned, but did something after which the transaction must not commit. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const subscribed = this.runtime.database.dataSource.subscribers.length > 0
    let result: T
    try {
      result = await inHandlerCall(this, subscribed ? () => this.#withSubscribers(work) : work)
      // A query that was not awaited may still be on its way through TypeORM.
      if (this.#runner) await nextTurn()
    } catch (error) {
      // A lock that NOWAIT did not get is a conflict like any other, once the handler has let the error pass.
      const cause = (error as { driverError?: unknown } | undefined)?.driverError ?? error
      if (isLockTimeout(cause)) this.connection.transient ??= cause
      throw this.#misuse ?? error
    } finally {
      this.#open = false
    }
    if (this.#running > 0) {
      await new Promise<void>((resolve) => (this.#onIdle = resolve))
      await nextTurn()
    }
    const { transient, aborted } = this.connection
    if (this.nesting.size > 0) this.misuse('The handler returned inside a nested transaction')
    if (transient ?? this.#misuse) throw transient ?? this.#misuse
    if (!aborted) return result
    const reason = (aborted as Error).message
    throw new Error(`The handler went on after an SQL error, which aborts the transaction: ${reason}`, {
      cause: aborted,
    })
  }

  /** Sends a statement of the handler's. */
  async query(config: pg.QueryConfig, prepare?: 'ofHandler'): Promise<pg.QueryResult> {
    this.#admit(config.text, config.values)
    this.#running++
    try {
      return withCalendarDates(await this.connection.query(config, prepare))
    } catch (error) {
      throw disowned(error as Error)
    } finally {
      if (--this.#running === 0) this.#onIdle?.()
    }
  }

  requireOpen(what: string): void {
    if (this.#open) return
    if (this.#interrupted) throw this.misuse(`${what} came after this attempt at its request was over. See its signal.`)
    const error = this.misuse(`${what} came after its request was over. Is an await missing?`)
    // The request may have been answered by now, and nobody may be there to catch this.
    if (!this.#reportedLate) {
      const ids = this.requests.map(({ id }) => id)
      const about = { operation: this.requests[0]!.operation, ...(ids.length > 1 ? { ids } : { id: ids[0] }) }
      this.runtime.logger.error({ ...about, ...errorFields(error) }, 'A late call of a handler was not carried out')
    }
    this.#reportedLate = true
    throw error
  }

  /** An error to throw at the handler. Even if it is caught, the request fails. */
  misuse(message: string): Error {
    const error = disowned(new Error(message))
    this.#misuse ??= error
    return error
  }

  /** Gives up on the call, which may still be running. */
  abort(reason: unknown): void {
    this.#interrupted ||= this.#open
    this.#open = false
    ;(this.#controller ??= new AbortController()).abort(reason)
  }

  /** Tells TypeORM's subscribers, once, how the real transaction ended. They cannot change or delay the reply. */
  notifySubscribers(end: 'Commit' | 'Rollback'): void {
    const { database, logger } = this.runtime
    if (this.#announced || !this.#runner || database.dataSource.subscribers.length === 0) return
    this.#announced = true
    tellSubscribers(database.dataSource, this.#runner, end).catch((error: unknown) =>
      logger.error(errorFields(error), `An afterTransaction${end} subscriber failed`),
    )
  }

  async #withSubscribers<T>(work: () => Promise<T>): Promise<T> {
    const { broadcaster } = this.db.queryRunner!
    await broadcaster.broadcast('BeforeTransactionStart')
    await broadcaster.broadcast('AfterTransactionStart')
    const result = await work()
    await broadcaster.broadcast('BeforeTransactionCommit')
    return result
  }

  #admit(text: string, values: readonly unknown[] | undefined): void {
    this.requireOpen('A query')
    const effect = effectOf(text, values)
    if (effect === 'leftover') this.connection.spoiled = true
    else if (effect) throw this.misuse(REFUSED[effect])
    this.nesting.noteQuery()
  }
}

const REFUSED = {
  ends: 'A handler cannot end its transaction. Return to commit, or throw (a Refusal) to roll back.',
  setting:
    'A handler cannot change a setting of the connection, for later requests would see it. Use SET LOCAL, or set_config(name, value, true).',
}

/** PostgreSQL's ids of the types DATE and DATE[]. */
const DATE_TYPES = [1082, 1182]

function withCalendarDates(answer: pg.QueryResult): pg.QueryResult {
  for (const { fields, rows } of Array.isArray(answer) ? (answer as pg.QueryResult[]) : [answer]) {
    for (const { name, dataTypeID } of fields) {
      // Of two columns with one name, the row has the last.
      if (
        !DATE_TYPES.includes(dataTypeID) ||
        fields.findLast((other) => other.name === name)!.dataTypeID !== dataTypeID
      )
        continue
      for (const row of rows as Record<string, unknown>[]) markCalendarDates(row[name])
    }
  }
  return answer
}
