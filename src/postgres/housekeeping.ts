import { type Connection, FROZEN_MS } from './connection.js'
import type { Parameter, Statement } from './sql.js'
import { isReadOnly } from './sql-errors.js'

/** One locked table must not keep the statements on other tables from their turn. */
const LOCK_TIMEOUT_MS = 1000
const TIMEOUT_MS = 15_000
/** Once another connection has been lost, this one is probably dead too, and is given up sooner. */
const SUSPECT_TIMEOUT_MS = 2000

// The planner overestimates our statements on large tables, and would spend longer compiling one than running it.
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off; SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS};
  SET LOCAL idle_in_transaction_session_timeout = ${FROZEN_MS}`

/** Runs Reprise's own short transactions one after another, so that all of them together take one connection. */
export class Housekeeping {
  readonly #queue: (() => Promise<void>)[] = []
  #running = false

  constructor(private readonly acquire: () => Promise<Connection>) {}

  /** Returns the rows of the last statement. @param urgent It goes before those that are waiting. */
  run<Row>(statements: readonly Statement[], urgent = false): Promise<Row[]> {
    return new Promise((resolve, reject) => {
      const run = (): Promise<void> =>
        this.acquire()
          .then((connection) => transact<Row>(connection, statements))
          .then(resolve, reject)
      if (urgent) this.#queue.unshift(run)
      else this.#queue.push(run)
      if (!this.#running) void this.#drain()
    })
  }

  async #drain(): Promise<void> {
    this.#running = true
    while (this.#queue.length > 0) await this.#queue.shift()!()
    this.#running = false
  }
}

/** Commits statements together, in one round trip, and releases the connection. Returns the rows of the last. */
export async function transact<Row>(connection: Connection, statements: readonly Statement[]): Promise<Row[]> {
  let waitedMs = 0
  const watchdog = setInterval(() => {
    waitedMs += LOCK_TIMEOUT_MS
    if (waitedMs < (connection.suspect ? SUSPECT_TIMEOUT_MS : TIMEOUT_MS)) return
    connection.lose(new Error(`The database was silent for ${waitedMs} ms`))
    connection.discard()
  }, LOCK_TIMEOUT_MS)
  const all: Statement[] = [[BEGIN], ...statements, ['COMMIT']]
  const answers = await Promise.allSettled(
    all.map(([text, values]) => connection.query({ text, values: values as Parameter[] })),
  )
  clearInterval(watchdog)
  const error: unknown = answers.find((answer) => answer.status === 'rejected')?.reason
  // After a failover, only a new connection reaches the server that takes writes.
  if (isReadOnly(error)) connection.lose(error)
  connection.release()
  if (error) throw error
  return (answers.at(-2) as PromiseFulfilledResult<{ rows: Row[] }>).value.rows
}
