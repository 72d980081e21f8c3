import { randomUUID } from 'node:crypto'
import { connect } from 'amqplib'
import { applyMigrations } from '../../src/store/migrations.js'
import { openPool } from '../../src/postgres/pool.js'
import { createDataSource, serve } from '../../src/index.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { openCaller } from './caller.js'
import { runCli, startCli } from './cli.js'
import { servers } from './servers.js'
import { until } from './until.js'

/**
 * A migrated database for the enclosing `describe`, and a queue. Whatever a test starts through it ends with that
 * test; what a `before` hook starts ends with the `describe`.
 * @param urls Other servers than the shared ones. It is asked in a `before` hook.
 */
export function useSite(urls: () => any = servers) {
  const lasting: (() => unknown)[] = []
  let cleanups = lasting
  let database, pool
  const cleanUp = async (list) => {
    while (list.length > 0) await list.pop()()
  }

  const site: any = {
    queue: `test.${randomUUID()}`,
    /** What the workers of `serve` have logged in this test. */
    logs: [],
    sql: (text, values?) => pool.sql(text, values),
    /** Runs `cleanup` when what is now being set up ends. */
    defer: (cleanup) => cleanups.push(cleanup),

    /** A name for another queue, which is deleted afterwards. */
    newQueue() {
      const name = `test.${randomUUID()}`
      site.defer(() => site.withChannel((channel) => channel.deleteQueue(name)))
      return name
    },

    async withChannel(work) {
      const connection = await connect(site.amqpUrl, { noDelay: true })
      const channel = (await connection.createChannel()).on('error', () => {})
      return Promise.resolve(work(channel)).finally(() => connection.close())
    },

    /** A worker in this process. `database` has options for its DataSource, unless one is given. */
    async serve({ database: options, ...given }) {
      const dataSource = given.dataSource ?? createDataSource({ url: site.databaseUrl, ...options })
      if (!given.dataSource) site.defer(() => dataSource.isInitialized && dataSource.destroy())
      const record = (level) => (fields, message) => site.logs.push({ level, message, ...fields })
      const logger = { debug() {}, info: record('info'), warn: record('warn'), error: record('error') }
      const worker = await serve({ amqpUrl: site.amqpUrl, queues: [site.queue], logger, ...given, dataSource } as any)
      site.defer(() => worker.stop())
      return Object.assign(worker, { dataSource })
    },

    /** A real `reprise worker`. Unless `wait` is false, it is consuming when this resolves. */
    async spawnWorker({ app, args = [], env = {}, wait = true }: any = {}) {
      const worker = startCli(['worker', ...(app ? ['--app', app] : []), ...args], { env: { ...site.env, ...env } })
      site.defer(() => worker.stop('SIGKILL'))
      let ended = false
      void worker.exited.then(() => (ended = true))
      const serving = () => worker.output().includes('"Serving"')
      if (wait) await until(() => serving() || ended)
      if (wait && !serving()) throw new Error(`The worker ended:\n${worker.output()}`)
      return worker
    },

    cli: (args, options: any = {}) => runCli(args, { ...options, env: { ...site.env, ...options.env } }),

    async caller(login = 'alice') {
      const caller = await openCaller(login, site.queue, urls === servers ? undefined : site.amqpUrl)
      site.defer(caller.close)
      return caller
    },
  }

  before(async () => {
    site.amqpUrl = urls().amqpUrl
    database = await createScratchDatabase(urls().databaseUrl)
    site.databaseUrl = database.url
    site.env = { AMQP_URL: site.amqpUrl, DATABASE_URL: database.url, REPRISE_QUEUE: site.queue }
    pool = await openPool(database.url)
    await applyMigrations(pool.sql)
  })
  beforeEach(() => {
    cleanups = []
    site.logs.length = 0
  })
  afterEach(async () => {
    await cleanUp(cleanups)
    cleanups = lasting
  })
  after(async () => {
    await cleanUp(lasting)
    await site.withChannel((channel) => channel.deleteQueue(site.queue))
    await pool?.close()
    await database?.drop()
  })
  return site
}
