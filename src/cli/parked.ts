import { type Command, Option } from 'commander'
import type { Sql } from '../postgres/sql.js'
import type { ParkCause } from '../core/events.js'
import { PARK_CAUSES } from '../core/park-causes.js'
import { discardParked, listParked, type ParkedFilter, readParked, redriveParked } from '../admin/parked.js'
import { previewParked } from '../admin/preview.js'
import { duration, whole } from '../core/settings.js'
import { SetupError } from '../core/setup-error.js'
import { flag } from './flag.js'
import { databaseCommand } from './setting-flags.js'
import { printableLines, printJson, printRecord, printTable } from './table.js'
import { withDatabase } from './with-database.js'

const DETAIL_WIDTH = 48
const TABLE_ROWS = 100

interface Flags {
  operation?: string
  cause?: ParkCause
  olderThan?: number
  newerThan?: number
  all?: boolean
  limit?: number
  json?: boolean
  body?: boolean
}

const filterOf = ({ operation, cause, olderThan, newerThan }: Flags, ids: string[] = []): ParkedFilter => ({
  ids: ids.length > 0 ? ids.map(whole(1)) : undefined,
  operation,
  cause,
  olderThanMs: olderThan,
  newerThanMs: newerThan,
})

async function list(sql: Sql, flags: Flags): Promise<void> {
  if (flags.json) return printJson(await listParked(sql, filterOf(flags), flags.limit))
  const { limit = TABLE_ROWS } = flags
  const found = await listParked(sql, filterOf(flags), limit + 1)
  const rows = found.slice(0, limit).map(({ id, parkedAt, cause, operation, requestId, login, detail }) => ({
    id,
    parkedAt: `${parkedAt.slice(0, 19)}Z`,
    cause,
    operation,
    requestId,
    login,
    detail: detail.length > DETAIL_WIDTH ? `${detail.slice(0, DETAIL_WIDTH - 1)}…` : detail,
  }))
  printTable(rows, { empty: 'Nothing found among the parked.' })
  if (found.length > limit) console.log(`These are the newest ${limit}. For more, raise --limit.`)
}

async function show(sql: Sql, id: number, flags: Flags): Promise<void> {
  const missing = (): never => {
    throw new SetupError(`Nothing is parked as ${id}. See "reprise parked list".`)
  }
  if (flags.body) {
    const { body } = (await readParked(sql, id)) ?? missing()
    return void process.stdout.write(process.stdout.isTTY ? printableLines(`${body.toString()}\n`) : body)
  }
  const preview = (await previewParked(sql, id)) ?? missing()
  if (flags.json) return printJson(preview)
  const { properties, body, bodyEncoding, truncated, detail, ...record } = preview
  printRecord({ ...record, cause: `${record.cause}: ${PARK_CAUSES[record.cause]}` })
  console.log(`\nDetail:\n${printableLines(detail)}\n\nProperties:`)
  printJson(properties)
  console.log(`\nBody (${bodyEncoding}${truncated ? ', its start; --body gives all' : ''}):\n${printableLines(body)}`)
}

export function define(command: Command): void {
  const filtered = (name: string, description: string): Command =>
    databaseCommand(command, name, description)
      .option('--operation <name>', 'only of this operation')
      .addOption(new Option('--cause <cause>', 'only with this cause').choices(Object.keys(PARK_CAUSES)))
      .option('--older-than <age>', 'only those parked longer ago than this, such as 7d', flag(duration))
      .option('--newer-than <age>', 'only those parked since, such as 30m', flag(duration))
  const removal = (name: string, description: string, done: string, remove: typeof redriveParked): Command =>
    filtered(name, description)
      .argument('[ids...]', 'from "parked list"')
      .option('--all', 'everything that is parked')
      .action(async (ids: string[], flags: Flags) => {
        const filter = filterOf(flags, ids)
        const narrowed = Object.values(filter).some((value) => value !== undefined)
        if (flags.all && narrowed) throw new SetupError('--all means everything: give it without ids or a filter.')
        if (!flags.all && !narrowed) {
          throw new SetupError(`Say what to ${name}: ids, a filter such as --operation, or --all.`)
        }
        const count = await withDatabase(({ sql }) => remove(sql, filter))
        const absent = new Set(filter.ids).size - count
        console.log(`${done} ${count}.${absent > 0 ? ` Of the ids, ${absent} matched nothing that is parked.` : ''}`)
      })

  filtered('list', 'list parked requests and outbox messages, newest first')
    .option('--limit <count>', `most to list (default: ${TABLE_ROWS}, or all with --json)`, flag(whole(1)))
    .option('--json', 'print JSON')
    .action((flags: Flags) => withDatabase(({ sql }) => list(sql, flags)))
  databaseCommand(command, 'show', 'show one with its properties and body')
    .argument('<id>', 'from "parked list"', flag(whole(1)))
    .option('--json', 'print JSON')
    .addOption(new Option('--body', 'print only the body, byte for byte').conflicts('json'))
    .action((id: number, flags: Flags) => withDatabase(({ sql }) => show(sql, id, flags)))
  removal('redrive', 'run them again as their senders, with a fresh retry budget', 'Redrove', redriveParked)
  removal('discard', 'delete them for good', 'Discarded', discardParked)
}
