import { type Connection, FROZEN_MS } from './connection.js'
import type { Parameter, Sql } from './sql.js'
import { effectOf } from './sql-effects.js'
import { sqlState } from './sql-errors.js'

/** One locked table must not keep the statements on other tables from their turn. */
const LOCK_TIMEOUT_MS = 1000
const TIMEOUT_MS = 15_000
/** Once another connection has been lost, this one gets less benefit of the doubt. */
const SUSPECT_TIMEOUT_MS = 2000
const WATCH_MS = 500

const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = ${LOCK_TIMEOUT_MS};
  SET LOCAL idle_in_transaction_session_timeout = ${FROZEN_MS}`

/** Runs statements that commit by themselves, in turns, so that all of them together take one connection. */
export function housekeeping(acquire: () => Promise<Connection>): Sql {
  let last: Promise<unknown> = Promise.resolve()
  return <Row>(text: string, values?: readonly Parameter[]) => {
    const run = async (): Promise<Row[]> => runAlone(await acquire(), text, values)
    return (last = last.then(run, run))
  }
}

async function runAlone<Row>(connection: Connection, text: string, values?: readonly Parameter[]): Promise<Row[]> {
  let waitedMs = 0
  const watchdog = setInterval(() => {
    waitedMs += WATCH_MS
    if (waitedMs < (connection.suspect ? SUSPECT_TIMEOUT_MS : TIMEOUT_MS)) return
    connection.lose(new Error(`The database was silent for ${waitedMs} ms`))
    connection.discard()
  }, WATCH_MS)
  // An app's purge task comes this way too.
  if (effectOf(text, values)) connection.spoiled = true
  const begun = connection.query({ text: BEGIN })
  const done = connection.query({ text, values: values as Parameter[] })
  const ended = connection.query({ text: 'COMMIT' })
  try {
    await Promise.allSettled([begun, done, ended])
    return (await Promise.all([begun, done, ended]))[1].rows as Row[]
  } catch (error) {
    // After a failover, only a new connection reaches the server that takes writes.
    if (sqlState(error) === '25006') connection.lose(error)
    throw error
  } finally {
    clearInterval(watchdog)
    connection.release()
  }
}
