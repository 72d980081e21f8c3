import type { Command } from 'commander'
import { listLocks, type LockFilter } from '../../handlers/locks/admin.js'
import { whole } from '../core/settings.js'
import { flag } from './flag.js'
import { withSettings } from './setting-flags.js'
import { printTable } from './table.js'
import { withDatabase } from './with-database.js'

/** `reprise locks list` */
export function define(command: Command): void {
  withSettings(command.command('list'), 'databaseUrl')
    .description('list the locks that are held now')
    .option('--id <id>', 'only locks with this id')
    .option('--doc-type <text>', 'only locks with this doc-type')
    .option('--user <user>', "only this user's locks, by number or login")
    .option('--limit <count>', 'at most this many', flag(whole(1)))
    .option('--json', 'print a JSON array')
    .action(async ({ json, ...filter }: LockFilter & { json?: boolean }) => {
      const locks = await withDatabase(({ sql }) => listLocks(sql, filter))
      printTable(locks, { json, empty: 'No locks.' })
    })
}
