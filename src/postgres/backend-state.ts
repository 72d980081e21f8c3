import type { DataSource } from 'typeorm'
import { poolOf } from './pool-of.js'
import { socketOf } from './socket-of.js'
import { sqlState } from './sql-errors.js'

const TIMEOUT_MS = 5000

// An answer that left a moment ago may still be on its way.
const AT_WORK = `SELECT FROM pg_stat_activity
  WHERE pid = $1 AND (state LIKE 'idle%' AND state_change < now() - interval '1 second') IS NOT TRUE`

/**
 * Whether a server process may still be working on a statement. From the client, a long statement and a half-open
 * connection look the same. It asks on a connection outside the pool, all of whose own may be just as silent.
 */
export async function mayBeAtWork(dataSource: DataSource, pid: string): Promise<boolean> {
  const pool = poolOf(dataSource)
  if (!pool) return false
  const client = new pool.Client(pool.options).on('error', () => {})
  const drop = (): void => void socketOf(client).destroy()
  const timer = setTimeout(drop, TIMEOUT_MS)
  let connected = false
  try {
    await client.connect()
    connected = true
    return (await client.query(AT_WORK, [pid])).rows.length > 0
  } catch (error) {
    // A server that is full, or a pooler that makes us queue, is there all the same.
    return connected || sqlState(error) !== undefined
  } finally {
    void client.end().finally(() => clearTimeout(timer))
  }
}
