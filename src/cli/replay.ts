import type { Command } from 'commander'
import { replyTableSql } from '../core/reply-table.js'
import { lockHandlers } from '../../handlers/locks/index.js'
import { ticketHandlers } from '../../handlers/tickets/index.js'
import { Broker } from '../amqp/broker.js'
import { connect } from '../client/index.js'
import { initialize } from '../postgres/data-source.js'
import { type Sql, sqlOf } from '../postgres/sql.js'
import { RequestProcessor } from '../engine/request-processor.js'
import { createLogger } from '../core/logger.js'
import { headerNames } from '../core/headers.js'
import { countAnswered } from '../replay/answered.js'
import { byBroker } from '../replay/by-broker.js'
import { check, type Checked } from '../replay/check.js'
import { direct } from '../replay/direct.js'
import type { Rules } from '../replay/interpret.js'
import { retryingRefused, type Runner } from '../replay/runner.js'
import { Schedule } from '../replay/schedule.js'
import { restoreSenders } from '../replay/senders.js'
import { Spool } from '../replay/spool.js'
import { setting, settings } from '../core/settings.js'
import { describeError, SetupError } from '../core/setup-error.js'
import type { ServeOptions as App } from '../worker/options.js'
import { loadApp } from './load-app.js'
import { checkJournalFlags, checkReplayFlags, type ReplayFlags, withReplayFlags } from './replay-flags.js'
import { ReplayReport, requests } from './replay-report.js'
import { withSettings } from './setting-flags.js'
import { stopSignal } from './stop-signal.js'
import { printable } from './table.js'
import { refuseUnusedSenderFlags } from './unused-flags.js'
import { withDatabase } from './with-database.js'

const warn = (message: string): void => console.error(printable(message))

export function define(command: Command): void {
  withReplayFlags(
    command.argument('<path...>', 'JSON Lines files, XML files, folders of them, or - for standard input'),
  )
  withSettings(
    command,
    'amqpUrl',
    'amqpLogin',
    'amqpCaFile',
    'queue',
    'databaseUrl',
    'replyTable',
    'maxBodyBytes',
    'maxDepth',
  )
  command.action(async (paths: string[], flags: ReplayFlags) => {
    checkReplayFlags(flags)
    const app = flags.app !== undefined || flags.direct ? await loadApp(flags.app) : undefined
    refuseUnusedSenderFlags(flags, app)
    const spool = new Spool()
    try {
      const checked = await check(paths, rulesOf(flags, app), spool, warn)
      const batch = { flags, app, spool, ...checked }
      if (checked.journal) checkJournalFlags(flags)
      await (flags.dryRun ? preview(batch) : flags.direct ? runDirect(batch, app!) : runByBroker(batch))
    } finally {
      spool.close()
      if (app?.dataSource.isInitialized) await app.dataSource.destroy()
    }
    // The app may hold timers or sockets of its own.
    process.stdout.write('', () => process.exit())
  })
}

interface Batch extends Checked {
  flags: ReplayFlags
  app: App | undefined
  spool: Spool
}

function rulesOf({ batch, direct = false, concurrency, since, until, operation }: ReplayFlags, app?: App): Rules {
  const locks = lockHandlers()
  return {
    batch,
    direct,
    handlers: app?.handlers ?? { ...locks, ...ticketHandlers() },
    complete: app !== undefined,
    // An app's key promises order, not independence: a transfer may spend what one of another key brought in.
    trustsKey: (name) => concurrency !== undefined || Object.hasOwn(locks, name),
    headerNames: headerNames(app?.headerNames),
    maxBodyBytes: app?.maxBodyBytes ?? setting('maxBodyBytes'),
    maxDepth: app?.maxDepth ?? setting('maxDepth'),
    operations: operation,
    since,
    until,
  }
}

/** The login is part of each request's key, so a direct run shares its stored replies with one by the broker. */
function loginOf({ flags, journal, app }: Batch): string | undefined {
  if (journal) return undefined
  if (flags.sender !== undefined) return flags.sender
  const named = app?.amqpLogin ?? setting('amqpLogin')
  if (named) return named
  if (app?.amqpUrl ?? setting('amqpUrl')) return new Broker(app ?? {}).login
  throw new SetupError('Set AMQP_URL, or with --direct give --sender LOGIN, to say who sends these lines.')
}

async function preview(batch: Batch): Promise<void> {
  const { app, spool } = batch
  warn(`${requests(spool.size)} checked. Nothing was sent.`)
  if (!app && !setting('databaseUrl')) return warn('Set DATABASE_URL to see how many are already answered.')
  const count = (sql: Sql) => countAnswered(sql, replyTableSql(app), spool, loginOf(batch))
  try {
    const { answered, refused } = await (app
      ? count(sqlOf(await initialize(app.dataSource)))
      : withDatabase(({ sql }) => count(sql)))
    warn(`${spool.size - answered} new, ${answered} already answered${refused ? ` (${refused} of them refused)` : ''}.`)
  } catch (error) {
    warn(`Cannot tell how many are already answered. ${describeError(error)}`)
  }
}

async function runByBroker(batch: Batch): Promise<void> {
  const { amqpUrl, amqpLogin, amqpTls, headerNames, queues: [own] = [] } = batch.app ?? {}
  // A queue that the operator names wins, for an app may serve several.
  const queue = process.env[settings.queue.env] ? undefined : typeof own === 'object' ? own.name : own
  const client = await connect({ amqpUrl, amqpLogin, amqpTls, headerNames, queue, timeoutMs: batch.flags.timeout })
  await run(batch, (signal) => byBroker(client, signal)).finally(() => client.close())
}

async function runDirect(batch: Batch, app: App): Promise<void> {
  const login = loginOf(batch)
  // Standard output is for the results alone.
  const processor = await RequestProcessor.open({ ...app, logger: createLogger(process.stderr) })
  try {
    const { dataSource } = app
    if (batch.journal) await restoreSenders((work) => dataSource.transaction((db) => work(sqlOf(db))), batch.senders)
    await run(batch, () => direct(processor, app, sqlOf(dataSource), login))
  } finally {
    await processor.close()
  }
}

async function run({ flags, spool, files }: Batch, runnerFor: (signal: AbortSignal) => Runner): Promise<void> {
  const signal = stopSignal()
  const report = new ReplayReport(spool.size, files > 1)
  const runner = runnerFor(signal)
  await new Schedule({
    run: flags.retryRefused ? retryingRefused(runner) : runner,
    report: (line, result) => report.add(line, result),
    room: () => report.room(),
    concurrency: flags.concurrency,
    rate: flags.rate,
    signal,
  }).run(spool)
  process.exitCode = report.finish() ? 0 : signal.aborted ? 130 : 1
}
