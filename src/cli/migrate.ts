import type { Command } from 'commander'
import { applyMigrations, migrationScript } from '../database/migrate.js'
import { withSettings } from './setting-flags.js'
import { withDatabase } from './with-database.js'

export function define(command: Command): void {
  withSettings(command, 'databaseUrl', 'replyTable')
    .option('--sql', 'print the script, for psql or a review, and connect to nothing')
    .action(async (options: { sql?: boolean }) => {
      if (options.sql) return console.log(migrationScript())
      const applied = await withDatabase(({ sql }) => applyMigrations(sql))
      console.log(applied.map((name) => `Applied ${name}`).join('\n') || 'The database is up to date.')
    })
}
