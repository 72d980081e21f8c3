import type { Command } from 'commander'
import { readActivity } from '../monitoring/activity.js'
import { listPaused, pause } from '../store/paused.js'
import { SetupError } from '../core/setup-error.js'
import { withSettings } from './setting-flags.js'
import { printable, printTable } from './table.js'
import { withDatabase } from './with-database.js'

export function define(command: Command): void {
  withSettings(command, 'databaseUrl')
    .argument('[operation]', 'without one, the paused operations are listed')
    .option('--json', 'list as JSON')
    .action((operation: string | undefined, { json }: { json?: boolean }) =>
      withDatabase(async ({ sql }) => {
        if (operation === undefined) return printTable(await listPaused(sql), { json, empty: 'Nothing is paused.' })
        if (json) throw new SetupError('--json is for the list. Leave it out to pause an operation.')
        const name = printable(operation)
        const wasRunning = await pause(sql, operation)
        console.log(
          wasRunning ? `Paused ${name}. Callers get 503, and one-way requests wait.` : `${name} was paused already.`,
        )
        // A misspelt name would otherwise leave the operator sure that the real one has stopped.
        const { operations } = await readActivity(sql)
        if (!Object.hasOwn(operations, operation)) console.error(`Warning: no running worker serves "${name}".`)
      }),
    )
}
