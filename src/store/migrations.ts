import { allMigrations } from '../../entities/migrations/index.js'
import { type Migration, upScript } from '../../entities/migrations/migration.js'
import { replyTableName, type ReplyTableOptions } from '../core/reply-table.js'
import { describeError, SetupError } from '../core/setup-error.js'
import type { Sql } from '../postgres/sql.js'

/** The migrations that the database lacks. It only reads. */
export async function pendingMigrations(sql: Sql, options?: ReplyTableOptions): Promise<Migration[]> {
  const ledger = await sql(`SELECT WHERE to_regclass('reprise_data.migrations') IS NOT NULL`)
  const applied = ledger.length > 0 ? await sql<{ name: string }>('SELECT name FROM reprise_data.migrations') : []
  return allMigrations(replyTableName(options)).filter(
    (migration) => !applied.some(({ name }) => name === migration.name),
  )
}

/** A script of every migration, for psql or a review. Running it again changes nothing. */
export const migrationScript = (options?: ReplyTableOptions): string =>
  allMigrations(replyTableName(options)).map(upScript).join('\n\n')

/** Applies what is pending, and returns its names. With nothing pending it needs no right to create. */
export async function applyMigrations(sql: Sql, options?: ReplyTableOptions): Promise<string[]> {
  try {
    const pending = await pendingMigrations(sql, options)
    if (pending.length === 0) return []
    // Sent as one text, it is one transaction. A runner that waited for the lock must see what the first one did.
    await sql(['SET TRANSACTION ISOLATION LEVEL READ COMMITTED;', ...pending.map(upScript)].join('\n'))
    return pending.map(({ name }) => name)
  } catch (cause) {
    if (cause instanceof SetupError) throw cause
    const remedy = 'If this role may not create tables, have their owner run the output of "reprise migrate --sql".'
    throw new SetupError(`Cannot migrate the database: ${describeError(cause)}. ${remedy}`, { cause })
  }
}

/** @throws SetupError unless the database is ready for a worker. */
export async function requireMigrated(sql: Sql, options?: ReplyTableOptions): Promise<void> {
  const pending = await pendingMigrations(sql, options).catch((cause: unknown) => {
    if (cause instanceof SetupError) throw cause
    const remedy = 'The role needs to use the schema reprise_data, its tables and its sequences: see "reprise doctor".'
    throw new SetupError(`Cannot read Reprise's tables: ${describeError(cause)}. ${remedy}`, { cause })
  })
  if (pending.length > 0) {
    const names = pending.map(({ name }) => name).join(', ')
    throw new SetupError(
      `The database lacks migrations (${names}). Run "reprise migrate", or call migrate(dataSource).`,
    )
  }
}
