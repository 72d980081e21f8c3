import { randomBytes } from 'node:crypto'
import { requireMigrated } from '../store/migrations.js'
import { openPool } from '../postgres/pool.js'
import { listen } from '../core/listen.js'
import { requiredSetting } from '../core/settings.js'
import { withoutSecrets } from '../core/setup-error.js'
import { unlessLate } from '../core/timeout.js'
import { createCalls, type LockTools } from './api.js'
import { createConsoleServer } from './server.js'

const HOST = '127.0.0.1'
const STOP_WAIT_MS = 2000

export interface ConsoleOptions {
  /** Default: a free one. */
  port?: number
  /** Default: `DATABASE_URL`. */
  databaseUrl?: string
  locks: LockTools
}

export interface RunningConsole {
  /** The link to open. It holds the token. */
  readonly url: string
  stop(): Promise<void>
}

/** Serves the operator's page on loopback. It needs only the database. @throws SetupError that says what to do. */
export async function startConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const { port = 0, databaseUrl = requiredSetting('databaseUrl'), locks } = options
  const pool = await openPool(databaseUrl)
  try {
    await requireMigrated(pool.sql)
    const token = randomBytes(24).toString('base64url')
    const server = createConsoleServer(createCalls(pool.sql, locks, withoutSecrets(databaseUrl)), token)
    const listening = await listen(server, HOST, port, 'Choose another port for the console.')
    return {
      url: `http://${HOST}:${listening.port}/?token=${token}`,
      async stop() {
        await listening.stop()
        await unlessLate(STOP_WAIT_MS, pool.close())
      },
    }
  } catch (error) {
    await pool.close()
    throw error
  }
}
