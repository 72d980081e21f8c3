import { type Command, Option } from 'commander'
import { applyMigrations, migrationScript } from '../store/migrations.js'
import { withSettings } from './setting-flags.js'
import { refuseUnusedFlags, type SettingFlags } from './unused-flags.js'
import { withDatabase } from './with-database.js'

/** `reprise migrate` */
export function define(command: Command): void {
  withSettings(command, 'databaseUrl', 'replyTable')
    .option('--app <file>', "use this app's DataSource, and run the app's own migrations too")
    .addOption(new Option('--sql', 'print the script, for psql or a review, and connect to nothing').conflicts('app'))
    .action(async ({ app, sql, ...flags }: SettingFlags & { app?: string; sql?: boolean }) => {
      if (sql) return console.log(migrationScript())
      const applied = await (app === undefined
        ? withDatabase((pool) => applyMigrations(pool.sql))
        : migrateApp(app, flags))
      const report = applied.map((name) => `Applied ${name}`).join('\n') || 'The database is up to date.'
      // The app may hold timers or sockets of its own.
      process.stdout.write(`${report}\n`, () => process.exit())
    })
}

/** Runs the app's migrations and then Reprise's, as a worker does. Returns their names. */
async function migrateApp(file: string, flags: SettingFlags): Promise<string[]> {
  const { initialize } = await import('../postgres/data-source.js')
  const { migrate } = await import('../store/schema.js')
  const { runMigrationsOnce } = await import('../postgres/migration-lock.js')
  const { loadApp } = await import('./load-app.js')
  const app = await loadApp(file)
  refuseUnusedFlags(flags, app)
  // Connecting must change nothing, so that all changes are made, and reported, below.
  app.dataSource.setOptions({ migrationsRun: false, synchronize: false, dropSchema: false })
  const dataSource = await initialize(app.dataSource)
  const own = await runMigrationsOnce(dataSource)
  const applied = [...own.map(({ name }) => name), ...(await migrate(dataSource, { replyTable: app.replyTable }))]
  await dataSource.destroy()
  return applied
}
