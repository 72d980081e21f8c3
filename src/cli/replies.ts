import type { Command } from 'commander'
import { lookUp, type LookUp, NOTHING_KNOWN } from '../admin/look-up.js'
import { SetupError } from '../core/setup-error.js'
import { withSettings } from './setting-flags.js'
import { printable, printableLines, printJson, printRecord } from './table.js'
import { asOption, type Naming, userNamed } from './user-name.js'
import { withDatabase } from './with-database.js'

interface Flags extends Naming {
  operation?: string
  user?: string
  json?: boolean
}

function print({ replies, parked, waiting }: LookUp): void {
  for (const { body, headers, ...reply } of replies) {
    console.log(reply.status < 400 ? 'Committed.' : 'Refused for good: its writes were undone.')
    printRecord({ ...reply, headers: Object.keys(headers).length > 0 ? JSON.stringify(headers) : null })
    console.log(body === null ? 'The reply has passed its retention. A resend gets 410.' : printableLines(body))
  }
  for (const record of parked) {
    console.log(`Parked. See "reprise parked show ${record.id}".`)
    printRecord(record)
  }
  for (const { why, ...record } of waiting) {
    console.log(printable(why))
    printRecord(record)
  }
}

export function define(command: Command): void {
  withSettings(command.command('show'), 'databaseUrl', 'replyTable')
    .description('tell what became of a request; the exit code is 1 unless a reply is stored')
    .argument('<id>', 'the request id')
    .option('--operation <name>', 'only replies of this operation')
    .option('--user <user>', 'only replies that this number or login asked for, or was acted for in')
    .addOption(asOption())
    .option('--json', 'print JSON')
    .action(async (id: string, { operation, user, as, json }: Flags) => {
      if (as && user === undefined) throw new SetupError('--as goes with --user.')
      const found = await withDatabase(async ({ sql }) =>
        lookUp(sql, id, { operation, user: user && (await userNamed(sql, user, { as })) }),
      )
      if (json) printJson(found)
      else if (found.replies.length + found.parked.length + found.waiting.length > 0) print(found)
      else if (operation !== undefined || user !== undefined) console.log('No reply with this id fits the filter.')
      else console.log(`Nothing is stored under "${printable(id)}". ${NOTHING_KNOWN}`)
      if (found.replies.length === 0) process.exitCode = 1
    })
}
