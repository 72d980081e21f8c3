import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { migrate } from '../../src/index.js'
import { initApp } from '../cli/init-app.js'
import { errorOf } from '../handlers/support.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { itMigratesOnce, lockHolders, migrating, toCents, usePrices } from './app-migrations.js'

describe("an app's own migrations", () => {
  const site = useSite()
  const { price } = usePrices(site)
  const cutLock = async () => {
    const [{ pid }] = await lockHolders(site)
    await site.sql('SELECT pg_terminate_backend($1, 10000)', [pid])
  }
  const start = (after?, options = {}) => migrate(migrating(site, { migrations: [toCents(after)], ...options }))

  itMigratesOnce(site, price)

  it('rolls back a migration whose lock is lost', async () => {
    expect((await errorOf(start(cutLock))).message).to.include('The lock on migrations went with its connection')
    expect(await price()).to.equal(20)
    await start()
    expect(await price()).to.equal(2000)
  })

  it('waits for a commit that outlasts its lock', async () => {
    await site.sql(`CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(1); RETURN NULL; END';
      CREATE CONSTRAINT TRIGGER linger AFTER UPDATE ON prices INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()`)
    const first = start()
    const committing = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`
    await until(async () => (await site.sql(committing)).length > 0)
    await cutLock()
    await Promise.all([first, start()])
    expect(await price()).to.equal(2000)
  })

  it("keeps the lock beyond the server's limit on idle transactions", async () => {
    const extra = { idle_in_transaction_session_timeout: 100 }
    await start((runner) => runner.query('SELECT pg_sleep(0.6)'), { extra, migrationsTransactionMode: 'none' })
    expect(await price()).to.equal(2000)
  })

  it("passes on a migration's own error, and frees the lock", async () => {
    const error = new RangeError('No rate for that day')
    expect(await errorOf(start(() => Promise.reject(error)))).to.equal(error)
    await start()
    expect(await price()).to.equal(2000)
  })

  it('does not make a worker with nothing to run wait for a newer one', async () => {
    await start()
    class Later1800000000001 {
      up = () => start()
    }
    await migrate(migrating(site, { migrations: [toCents(), Later1800000000001] }))
    expect(await site.sql('TABLE migrations')).to.have.length(2)
  })

  describe('in the app that "reprise init" writes', () => {
    const DATA_MIGRATION = `class ToCents1800000000000 {
      up = (runner: QueryRunner) => runner.query('UPDATE prices SET price = price * 100; SELECT pg_sleep(2)')
      down() {}
    }\nexport const schema`
    let app, edit
    beforeEach(async () => {
      const folder = await initApp(site)
      app = join(folder, 'app.ts')
      const schema = join(folder, 'schema.ts')
      edit = (from, to) => writeFileSync(schema, readFileSync(schema, 'utf8').replace(from, to))
      edit('export const schema', DATA_MIGRATION)
      edit(/migrations: \[\w+/, '$&, ToCents1800000000000')
    })

    it('runs them once when two workers start', async () => {
      await Promise.all([site.spawnWorker({ app }), site.spawnWorker({ app })])
      expect(await price()).to.equal(2000)
    })

    for (const migrationsRun of [true, false]) {
      it(`runs them once from "reprise migrate --app" (migrationsRun: ${migrationsRun})`, async () => {
        edit('migrationsRun: true', `migrationsRun: ${migrationsRun}`)
        const runs = await Promise.all([1, 2].map(() => site.cli(['migrate', '--app', app])))
        expect(runs.map(({ code, stdout }) => [code, stdout])).to.have.deep.members([
          [0, 'Applied CreateAccounts1798761700000\nApplied ToCents1800000000000\n'],
          [0, 'The database is up to date.\n'],
        ])
        expect(await price()).to.equal(2000)
      })
    }

    it("makes the app's reply table from there, and refuses flags that do not fit the app", async () => {
      writeFileSync(app, `export const handlers = {}, replyTable = 'answers'`)
      expect((await site.cli(['migrate', '--app', app])).code).to.equal(0)
      expect(await site.sql('TABLE reprise_data.answers')).to.eql([])
      expect((await site.cli(['migrate', '--app', app, '--sql'])).stderr).to.include('cannot be used with')
      expect((await site.cli(['migrate', '--app', app, '--reply-table', 'other'])).stderr).to.include('has no effect')
    })
  })
})
