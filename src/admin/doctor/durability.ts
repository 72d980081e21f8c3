import type { Sql } from '../../postgres/sql.js'
import { type Finding, orElse, problem, warning } from './finding.js'

const CORRUPTS = [problem, 'a power cut can lose answered requests and corrupt the database'] as const
const MUST_BE_ON = {
  fsync: CORRUPTS,
  full_page_writes: CORRUPTS,
  synchronous_commit: [
    warning,
    'requests still wait for the disk, but a crash can undo a pause, a revoke or any other write',
  ],
} as const

interface Setting {
  name: keyof typeof MUST_BE_ON
  source: string
  role: string
  database: string
}

/** A setting must be undone where it was made, for that place overrides the server's own. */
function turnOn({ name, source, role, database }: Setting): string {
  const remedies: Record<string, string> = {
    client: `Take ${name} out of the options in DATABASE_URL or PGOPTIONS.`,
    'command line': `Take ${name} off the command line that starts PostgreSQL.`,
    global: `ALTER ROLE ALL RESET ${name};`,
    database: `ALTER DATABASE ${database} SET ${name} = on;`,
    user: `ALTER ROLE ${role} SET ${name} = on;`,
    'database user': `ALTER ROLE ${role} IN DATABASE ${database} SET ${name} = on;`,
  }
  return remedies[source] ?? `ALTER SYSTEM SET ${name} = on; SELECT pg_reload_conf();`
}

/** Whether what PostgreSQL calls committed outlives a crash. */
export async function checkDurability(sql: Sql): Promise<Finding[]> {
  const off = await sql<Setting>(
    `SELECT name, source, quote_ident(current_user) AS role, quote_ident(current_database()) AS database
     FROM pg_settings WHERE name = ANY ($1::text[]) AND setting = 'off' ORDER BY name`,
    [Object.keys(MUST_BE_ON)],
  )
  const unlogged = await sql<{ name: string; ours: boolean }>(
    `SELECT format('%I.%I', nspname, relname) AS name, nspname = 'reprise_data' AS ours
     FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
     WHERE relpersistence = 'u' AND relkind = 'r' AND (nspname, relname) <> ('reprise_data', 'worker_samples') ORDER BY 1`,
  )
  const unawaited = await sql(
    `SELECT FROM pg_stat_replication
     WHERE current_setting('synchronous_standby_names') = '' OR current_setting('synchronous_commit') = 'local' LIMIT 1`,
  )
  const findings = [
    ...off.map((setting) => {
      const [finding, harm] = MUST_BE_ON[setting.name]
      return finding(`${setting.name} is off: ${harm}.`, turnOn(setting))
    }),
    ...unlogged.map(({ name, ours }) =>
      (ours ? problem : warning)(
        `The table ${name} is unlogged: a crash empties it${ours ? '' : ', while the replies that speak of it stay'}.`,
        `ALTER TABLE ${name} SET LOGGED;`,
      ),
    ),
    ...unawaited.map(() =>
      warning(
        'Commits wait for no standby: a failover can lose requests that were answered.',
        'If a standby is meant to take over, name it in synchronous_standby_names, with synchronous_commit = on.',
      ),
    ),
  ]
  return orElse(findings, 'fsync, full_page_writes and synchronous_commit are on, and no data is in an unlogged table.')
}
