import { pendingMigrations } from '../../store/migrations.js'
import { openPool } from '../../postgres/pool.js'
import type { Sql } from '../../postgres/sql.js'
import { requiredSetting, setting } from '../../core/settings.js'
import { withoutSecrets } from '../../core/setup-error.js'
import { checkDurability } from './durability.js'
import { type Finding, ok, problem, warning } from './finding.js'
import { checkHeldUp } from './held-up.js'
import { checkPrivileges } from './privileges.js'

const MOST_SKEW_SECONDS = 60

interface Server {
  version: string
  encoding: string
  readOnly: boolean
  autovacuum: boolean
  now: number
}

async function* checkServer(sql: Sql, url: string): AsyncGenerator<Finding> {
  const [server] = await sql<Server>(`
    SELECT current_setting('server_version') AS version, current_setting('server_encoding') AS encoding,
      current_setting('transaction_read_only')::boolean AS "readOnly", current_setting('autovacuum')::boolean AS autovacuum,
      extract(epoch FROM clock_timestamp())::float8 AS now`)
  const { version, encoding, readOnly, autovacuum, now } = server!
  const skew = Math.round(Math.abs(Date.now() / 1000 - now))
  yield ok(`Connected to PostgreSQL ${version} at ${withoutSecrets(url)}.`)
  if (readOnly) {
    yield problem(
      'The connection is read-only.',
      'Name the primary in DATABASE_URL, and turn default_transaction_read_only off.',
    )
  }
  if (encoding !== 'UTF8') {
    yield warning(
      `The encoding is ${encoding}: requests with other text can fail.`,
      "Use a database created with ENCODING 'UTF8'.",
    )
  }
  if (!autovacuum) {
    yield warning(
      'autovacuum is off: the tables will bloat and slow down.',
      'ALTER SYSTEM SET autovacuum = on; SELECT pg_reload_conf();',
    )
  }
  if (skew > MOST_SKEW_SECONDS) {
    yield warning(
      `This machine's clock is ${skew} s off the database's, which times locks and keys.`,
      'Run NTP on both.',
    )
  }
}

// A superuser is bound by none but the last.
const CONNECTION_LIMITS = `
  SELECT * FROM (
    SELECT rolconnlimit AS most, format('The role %I', rolname) AS whose, format('ALTER ROLE %I CONNECTION LIMIT', rolname) AS change
    FROM pg_roles WHERE rolname = session_user AND NOT rolsuper
    UNION ALL SELECT datconnlimit, format('The database %I', datname), format('ALTER DATABASE %I CONNECTION LIMIT', datname)
    FROM pg_database WHERE datname = current_database() AND NOT current_setting('is_superuser')::boolean
    UNION ALL SELECT current_setting('max_connections')::int, 'The server', 'ALTER SYSTEM SET max_connections ='
  ) limits WHERE most BETWEEN 0 AND $1::int - 1`

async function checkConnectionLimits(sql: Sql): Promise<Finding[]> {
  const poolSize = setting('poolSize')
  const limits = await sql<{ most: number; whose: string; change: string }>(CONNECTION_LIMITS, [poolSize])
  return limits.map(({ most, whose, change }) =>
    warning(
      `${whose} allows ${most} connections, and each worker's pool wants ${poolSize}. Workers serve on those they get.`,
      `Lower REPRISE_POOL_SIZE, or allow enough for all workers: ${change} ${poolSize * 2};`,
    ),
  )
}

/** Checks the database of `DATABASE_URL`. It only reads. */
export async function* checkDatabase(): AsyncGenerator<Finding> {
  const url = requiredSetting('databaseUrl')
  const pool = await openPool(url)
  const { sql } = pool
  try {
    yield* checkServer(sql, url)
    yield* await checkConnectionLimits(sql)
    yield* await checkDurability(sql)
    const privileges = await checkPrivileges(sql)
    if (privileges.level !== 'ok') return yield privileges
    const pending = (await pendingMigrations(sql)).map(({ name }) => name).join(', ')
    if (pending) {
      const remedy =
        'Run "reprise migrate", or have the owner of the database run the output of "reprise migrate --sql".'
      return yield problem(`The schema lacks migrations: ${pending}.`, remedy)
    }
    yield ok('The schema has every migration of this version.')
    yield privileges
    yield* await checkHeldUp(sql)
  } finally {
    await pool.close()
  }
}
