import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type pg from 'pg'
import type { DataSource } from 'typeorm'
import { backoff } from '../core/backoff.js'
import type { Logger } from '../core/logger.js'
import { describeError, SetupError } from '../core/setup-error.js'
import { mayBeAtWork } from './backend-state.js'
import { Connection, dropClient } from './connection.js'
import { ConnectionLimit } from './connection-limit.js'
import type { PostgresOptions } from './data-source.js'
import { Housekeeping, transact } from './housekeeping.js'
import { poolOf } from './pool-of.js'
import type { Sql, Statement } from './sql.js'
import { effectOf } from './sql-effects.js'
import { isOutOfConnections } from './sql-errors.js'
import { StatementNames } from './statement-names.js'

const CONNECT_TIMEOUT_MS = 5000
const RECHECK_MS = 1000

/** Clients that have reported an error. Several workers may use one pool in turn, and share this listener. */
const failedClients = new WeakSet<pg.PoolClient>()
function noteFailure(this: pg.PoolClient): void {
  failedClients.add(this)
}

type Pooled = [client: pg.PoolClient, release: (discard?: boolean) => void]

/** No fresh connection can be had. */
export class DatabaseAway extends Error {}

/** The app's pool as the engine uses it, and the knowledge of whether the server is there. */
export class Database extends EventEmitter<{ away: []; back: []; moreSlots: [] }> {
  /** Since when the server has been unable to take requests, if it is now. */
  awaySince: number | undefined
  readonly #connections: ConnectionLimit
  readonly #housekeeping = new Housekeeping(() => this.acquire())
  #reportedLimit = false
  readonly #pipeline: boolean
  readonly #names = new StatementNames()
  readonly #closing = new AbortController()
  /** When one connection is lost, the idle ones of its generation are probably dead too, and may not know it. */
  readonly #generations = new WeakMap<pg.PoolClient, number>()
  #generation = 0

  constructor(
    readonly dataSource: DataSource,
    private readonly logger: Logger,
  ) {
    super()
    this.setMaxListeners(0)
    const { type, poolSize, extra } = dataSource.options as PostgresOptions
    if (type !== 'postgres') throw new SetupError(`Reprise needs a DataSource of type "postgres", not "${type}".`)
    const { max = poolSize ?? 10, pipeline = true } = (extra ?? {}) as { max?: number; pipeline?: boolean }
    this.#connections = new ConnectionLimit(max, () => this.emit('moreSlots'))
    this.#pipeline = pipeline
  }

  /** How many long transactions may run at once. One connection is left for `sql` and `transaction`. */
  get slots(): number {
    return Math.max(1, this.#connections.limit - 1)
  }

  /** A connection, once the server's limit allows one. @throws DatabaseAway */
  async acquire(): Promise<Connection> {
    for (;;) {
      if (this.awaySince !== undefined) throw new DatabaseAway('The database is out of reach')
      await this.#connections.enter()
      try {
        return await this.#connect(() => this.#connections.leave())
      } catch (cause) {
        const hasOthers = isOutOfConnections(cause) && this.#makeDoWithOpenOnes(cause)
        this.#connections.leave()
        if (hasOthers) continue
        if (this.awaySince === undefined) void this.#awaitReturn(cause)
        throw new DatabaseAway(`The database is out of reach: ${describeError(cause)}`, { cause })
      }
    }
  }

  /** Runs a short statement that commits by itself. All of them take turns on one connection. */
  readonly sql: Sql = (text, values) => this.#housekeeping.run([[text, values]])

  /** Commits short statements together, on that same connection. @param urgent They go before those that wait. */
  transaction<Row>(statements: readonly Statement[], urgent?: boolean): Promise<Row[]> {
    return this.#housekeeping.run(statements, urgent)
  }

  /** Like `sql`, on a connection of its own, for a statement that may be slow or the app's. The caller needs a slot. */
  readonly slowSql: Sql = async (text, values) => {
    const connection = await this.acquire()
    if (effectOf(text, values)) connection.spoiled = true
    return transact(connection, [[text, values]])
  }

  /**
   * Counts a server that takes connections but no requests as away, for a moment: its disk is full, it is read-only,
   * or one of our tables is locked. Only another attempt can tell when that is over.
   */
  markAway(cause: unknown): void {
    if (this.awaySince !== undefined) return
    // For all we know it has been like this all along, so each request's wait counts from its arrival.
    this.awaySince = 0
    this.logger.error({ error: describeError(cause) }, 'The database cannot take requests; they wait')
    this.emit('away')
    setTimeout(() => this.#comeBack(), RECHECK_MS)
  }

  /** Repeats `work` until it succeeds, through any absence of the server. It rejects only after `close`. */
  async persist<T>(what: string, work: () => Promise<T>): Promise<T> {
    const { signal } = this.#closing
    for (let attempt = 1; ; attempt++) {
      if (this.awaySince !== undefined) await once(this, 'back', { signal })
      signal.throwIfAborted()
      try {
        return await work()
      } catch (error) {
        if (error instanceof DatabaseAway) continue
        this.logger.warn({ error: describeError(error) }, `Cannot ${what}; trying again`)
        await sleep(backoff(attempt, 50, 5000), undefined, { signal })
      }
    }
  }

  /** Waits for `work`, which may itself be waiting for the server. @throws DatabaseAway as soon as the server is. */
  unlessAway(work: Promise<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(new DatabaseAway('The database is out of reach'))
      if (this.awaySince !== undefined) giveUp()
      this.once('away', giveUp)
      void work.then(resolve, reject).finally(() => this.off('away', giveUp))
    })
  }

  /** Stops all waiting for the server. The DataSource stays as it is. */
  close(): void {
    this.#closing.abort()
  }

  /** Lowers the limit after the server has refused a connection. Returns whether there are any to work on. */
  #makeDoWithOpenOnes(cause: unknown): boolean {
    const open = this.#connections.inUse - 1 + (poolOf(this.dataSource)?.idleCount ?? 0)
    this.#connections.lowerTo(open)
    if (open > 0 && !this.#reportedLimit) {
      const about = { poolSize: this.#connections.poolSize, error: describeError(cause) }
      this.logger.warn(about, 'The database allows fewer connections than the pool wants; serving on those it has')
      this.#reportedLimit = true
    }
    return open > 0
  }

  async #connect(onRelease?: () => void): Promise<Connection> {
    for (;;) {
      const [client, release] = await this.#take()
      const generation = this.#generations.get(client)!
      if (generation !== this.#generation || failedClients.has(client)) {
        dropClient(client, release)
        continue
      }
      return new Connection({
        client,
        release(discard) {
          release(discard)
          onRelease?.()
        },
        names: this.#names,
        pipeline: this.#pipeline,
        onLost: () => void (this.#generation = Math.max(this.#generation, generation + 1)),
        isSuspect: () => generation !== this.#generation,
        mayBeAtWork: (pid) => mayBeAtWork(this.dataSource, pid),
      })
    }
  }

  /** The app's pool may have no timeout of its own. */
  #take(): Promise<Pooled> {
    return new Promise((resolve, reject) => {
      const pool = poolOf(this.dataSource)
      if (!pool) throw new Error('the DataSource has been destroyed')
      let late = false
      const timer = setTimeout(() => {
        late = true
        reject(new Error(`no connection within ${CONNECT_TIMEOUT_MS} ms`))
      }, CONNECT_TIMEOUT_MS)
      pool.connect((error, client, release) => {
        clearTimeout(timer)
        if (!client) return reject(error)
        if (!this.#generations.has(client)) {
          this.#generations.set(client, this.#generation)
          // The pool has just stopped listening, and the server's error can come before our caller has the client.
          client.off('error', noteFailure).on('error', noteFailure)
        }
        if (late) release()
        else resolve([client, release])
      })
    })
  }

  async #awaitReturn(cause: unknown): Promise<void> {
    const { signal } = this.#closing
    this.awaySince = performance.now()
    this.logger.error({ error: describeError(cause) }, 'The database is out of reach; requests wait')
    this.emit('away')
    for (let attempt = 1; !signal.aborted; attempt++) {
      try {
        await sleep(backoff(attempt, 50, 1000), undefined, { signal })
        ;(await this.#connect()).release()
      } catch {
        continue
      }
      this.logger.info({}, 'The database is back')
      return this.#comeBack()
    }
  }

  #comeBack(): void {
    this.awaySince = undefined
    this.emit('back')
  }
}
