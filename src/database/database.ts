import { EventEmitter, once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type pg from 'pg'
import type { DataSource } from 'typeorm'
import { backoff } from '../backoff.js'
import type { Logger } from '../logger.js'
import { describeError, SetupError } from '../setup-error.js'
import { mayBeAtWork } from './backend-state.js'
import { Connection } from './connection.js'
import type { PostgresOptions } from './data-source.js'
import { housekeeping } from './housekeeping.js'
import { poolOf } from './pool-of.js'
import type { Sql } from './sql.js'
import { StatementNames } from './statement-names.js'

const CONNECT_TIMEOUT_MS = 5000
const STALL_MS = 1000
/** The generation of a connection that has failed. */
const DEAD = -1

type Pooled = [client: pg.PoolClient, release: (discard?: boolean) => void]

/** No fresh connection can be had. */
export class DatabaseAway extends Error {}

/** The app's pool as the engine uses it, and the knowledge of whether the server is there. */
export class Database extends EventEmitter<{ away: []; back: [] }> {
  /** How many transactions may run at once. One connection is left for `sql`. */
  readonly slots: number
  awaySince: number | undefined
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
    this.slots = Math.max(1, max - 1)
    this.#pipeline = pipeline
  }

  /** @throws DatabaseAway */
  async acquire(): Promise<Connection> {
    if (this.awaySince !== undefined) throw new DatabaseAway('The database is out of reach')
    try {
      return await this.#connect()
    } catch (cause) {
      if (this.awaySince === undefined) void this.#awaitReturn(cause)
      throw new DatabaseAway(`The database is out of reach: ${describeError(cause)}`, { cause })
    }
  }

  /** Runs a statement that commits by itself. All of them take turns on one connection. */
  readonly sql: Sql = housekeeping(() => this.acquire())

  /**
   * Counts a server that takes connections but no requests as away, for a moment: its disk is full, it is read-only,
   * or one of our tables is locked. Only another attempt can tell when that is over.
   */
  stall(cause: unknown): void {
    if (this.awaySince !== undefined) return
    // For all we know it has been like this all along, so each request's wait counts from its arrival.
    this.awaySince = 0
    this.logger.error({ error: describeError(cause) }, 'The database cannot take requests; they wait')
    this.emit('away')
    setTimeout(() => this.#comeBack(), STALL_MS)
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

  /** Stops all waiting for the server. The DataSource stays as it is. */
  close(): void {
    this.#closing.abort()
  }

  async #connect(): Promise<Connection> {
    for (;;) {
      const [client, release] = await this.#take()
      const generation = this.#generations.get(client)!
      const connection = new Connection({
        client,
        release,
        names: this.#names,
        pipeline: this.#pipeline,
        onLost: () => void (this.#generation = Math.max(this.#generation, generation + 1)),
        isSuspect: () => generation !== this.#generation,
        mayBeAtWork: (pid) => mayBeAtWork(this.dataSource, pid),
      })
      if (!connection.suspect) return connection
      connection.discard()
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
        // The pool has just stopped listening. A server's last words can come before any promise has been heard.
        if (!this.#generations.has(client)) {
          this.#generations.set(client, this.#generation)
          client.on('error', () => this.#generations.set(client, DEAD))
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
