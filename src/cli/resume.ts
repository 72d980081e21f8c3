import type { Command } from 'commander'
import { listPaused, resume } from '../store/paused.js'
import { withSettings } from './setting-flags.js'
import { printable } from './table.js'
import { withDatabase } from './with-database.js'

export function define(command: Command): void {
  withSettings(command, 'databaseUrl')
    .argument('<operation>')
    .action((operation: string) =>
      withDatabase(async ({ sql }) => {
        if (await resume(sql, operation)) return console.log(`Resumed ${printable(operation)}.`)
        const paused = (await listPaused(sql)).map((each) => each.operation).join(', ')
        console.log(printable(`${operation} was not paused.${paused && ` These are: ${paused}.`}`))
      }),
    )
}
