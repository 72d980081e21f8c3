import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'chai'
import getPort from 'get-port'
import { handlers as bank } from '../../examples/bank/handlers.js'
import { schema } from '../../examples/bank/schema.js'
import { lockHandlers } from '../../handlers/locks/index.js'
import { openPool } from '../../src/postgres/pool.js'
import { createDataSource, handler, migrate } from '../../src/index.js'
import { startPostgres } from '../../src/local/postgres.js'
import { which } from '../../src/local/programs.js'
import { itMigratesOnce, migrating, toCents, usePrices } from '../database/app-migrations.js'
import { errorOf } from '../handlers/support.js'
import { listen } from '../outbox/support.js'
import { servers } from '../support/servers.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { systemPrograms } from './support.js'

const GRANTS = `
  CREATE ROLE limited LOGIN PASSWORD 'limited';
  REVOKE CREATE ON SCHEMA public FROM PUBLIC;
  GRANT USAGE ON SCHEMA reprise_data TO limited;
  GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA reprise_data, public TO limited;
  GRANT USAGE ON ALL SEQUENCES IN SCHEMA reprise_data TO limited`

/** Starts PgBouncer in transaction mode, and returns the limited role's URL through it. */
async function startPgBouncer(site, settings = 'default_pool_size = 4') {
  const bin = await systemPrograms({ apt: 'pgbouncer', brew: 'pgbouncer' }, (each) => which('pgbouncer', [each]))
  const { hostname, port, pathname } = new URL(site.databaseUrl)
  const listenPort = await getPort()
  const folder = mkdtempSync(join(tmpdir(), 'reprise-pgbouncer-'))
  site.defer(() => rmSync(folder, { recursive: true }))
  chmodSync(folder, 0o755)
  writeFileSync(join(folder, 'users.txt'), '"limited" "limited"\n')
  const config = `[databases]\napp = host=${hostname} port=${port} dbname=${pathname.slice(1)}\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = ${listenPort}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users.txt
pool_mode = transaction\n${settings}\n`
  writeFileSync(join(folder, 'pgbouncer.ini'), config)
  const asUser = process.getuid!() === 0 ? ['--user', 'nobody'] : []
  const child = spawn(join(bin, 'pgbouncer'), [...asUser, 'pgbouncer.ini'], { cwd: folder })
  await once(child, 'spawn')
  site.defer(() => child.kill('SIGKILL'))
  let log = ''
  child.stderr.on('data', (chunk) => (log += chunk))
  await until(() => log.includes('process up'))
  return `postgres://limited:limited@127.0.0.1:${listenPort}/app`
}

/** A role belongs to the whole server, so these tests take one of their own. */
function useOwnPostgres() {
  let postgres
  before(async () => (postgres = await startPostgres()))
  const site = useSite(() => ({ ...servers(), databaseUrl: postgres.url }))
  after(() => postgres.close())
  return site
}

describe("an app's migrations through PgBouncer in transaction mode, with two server connections", () => {
  const site = useOwnPostgres()
  const { price } = usePrices(site)
  let url
  before(async () => {
    await site.sql(`CREATE ROLE limited LOGIN SUPERUSER PASSWORD 'limited'`)
    url = await startPgBouncer(site, 'default_pool_size = 2\nidle_transaction_timeout = 1')
  })

  itMigratesOnce(site, price, () => url)

  it("keeps the lock beyond PgBouncer's limit on idle transactions", async () => {
    await migrating(site, { url, migrations: [toCents((runner) => runner.query('SELECT pg_sleep(2.5)'))] }).initialize()
    expect(await price()).to.equal(2000)
  })
})

describe('through PgBouncer in transaction mode, as a role that cannot create tables', () => {
  const site = useOwnPostgres()
  let url

  before(async () => {
    await (await createDataSource({ ...schema, url: site.databaseUrl, migrationsRun: true }).initialize()).destroy()
    await site.sql(GRANTS)
    url = await startPgBouncer(site)
    const pool = await openPool(url)
    expect((await errorOf(pool.sql('CREATE TABLE mine ()'))).code).to.equal('42501')
    await pool.close()
  })

  for (const pipeline of [true, false]) {
    it(`runs transfers, resends, locks and the outbox on two workers (pipeline: ${pipeline})`, async () => {
      const inbox = await listen(site)
      process.env.BANK_EVENTS_QUEUE = inbox.queue
      const options = { handlers: { ...bank, ...lockHandlers() }, database: { ...schema, url, extra: { pipeline } } }
      const [{ dataSource }] = await Promise.all([site.serve(options), site.serve(options)])
      expect(await migrate(dataSource)).to.eql([])
      const alice = await site.caller()
      const twice = async (operation, input, n, headers = {}) => {
        const properties = { messageId: `${pipeline}-${n}`, headers }
        const replies = await Promise.all([1, 2].map(() => alice.json(operation, input, properties)))
        expect(
          replies.map(({ status }) => status),
          replies[0].body,
        ).to.eql([200, 200])
        expect(replies[1].body).to.equal(replies[0].body)
        return replies[0].json
      }
      const [from, to] = [`from-${pipeline}`, `to-${pipeline}`]
      for (const account of [from, to]) await twice('open', { account }, account)
      const story = async (n) => {
        await twice('deposit', { account: from, cents: 3 }, n)
        const { ticket } = await twice('ticket-issue', { scope: 'transfer' }, n)
        await twice('transfer', { from, to, cents: 2 }, n, { ticket })
        await twice('general-lock', { id: n, lock: true }, n)
      }
      await Promise.all(Array.from({ length: 200 }, (_, n) => story(n)))
      const balances = await Promise.all([from, to].map((account) => alice.json('balance', { account })))
      expect(balances.map(({ json }) => json.cents)).to.eql([200, 400])
      await until(() => new Set(inbox.texts()).size === 200)
      expect(site.logs.filter(({ level }) => level !== 'info')).to.eql([])
    })
  }

  it('cancels the statement of a request that times out', async () => {
    const slow = handler({ timeoutMs: 500, run: (_, { db }) => db.query('SELECT pg_sleep(100)') })
    await site.serve({ handlers: { slow, quick: handler({ run: () => 1 }) }, database: { url } })
    const alice = await site.caller()
    expect((await alice.json('slow')).status).to.equal(500)
    await until(async () => (await site.sql(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)).length === 0)
    expect((await alice.json('quick')).status).to.equal(200)
  })
})
