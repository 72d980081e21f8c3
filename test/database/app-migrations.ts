import { expect } from 'chai'
import { DataSource } from 'typeorm'
import { createDataSource, migrate } from '../../src/index.js'
import { until } from '../support/until.js'

/** A table with one price of 20, and no record of migrations. */
export function usePrices(site) {
  beforeEach(() => site.sql('DROP TABLE IF EXISTS prices, migrations; CREATE TABLE prices AS SELECT 20 AS price'))
  const price = async () => (await site.sql('TABLE prices'))[0].price
  return { price }
}

/** A data migration that multiplies the price by 100, and then does `after`. */
export const toCents = (after: (runner) => unknown = () => {}) =>
  class ToCents1800000000000 {
    async up(runner) {
      await runner.query('UPDATE prices SET price = price * 100')
      await after(runner)
    }
    async down() {}
  }

/** A DataSource with `migrationsRun` and a pool of one, which ends with the test. */
export function migrating(site, options, make: (options) => DataSource = createDataSource) {
  const dataSource = make({ url: site.databaseUrl, poolSize: 1, migrationsRun: true, ...options })
  site.defer(() => dataSource.isInitialized && dataSource.destroy())
  return dataSource
}

const plain = (options) => new DataSource({ type: 'postgres', ...options })

/** Tests that processes which start together, on the database at `url()`, run a migration once. */
export function itMigratesOnce(site, price, url = () => site.databaseUrl) {
  const pause = (runner) => runner.query('SELECT pg_sleep(0.3)')
  const CASES = {
    'in mode "all"': ['all', pause],
    'in mode "each"': ['each', pause],
    'in mode "none"': ['none', pause],
    'that commits half-way': [
      'all',
      async (runner) => {
        await runner.commitTransaction()
        await pause(runner)
        await runner.startTransaction()
      },
    ],
    'that builds an index concurrently': [
      'none',
      (runner) => pause(runner).then(() => runner.query('CREATE INDEX CONCURRENTLY ON prices (price)')),
    ],
  }
  for (const [name, [migrationsTransactionMode, after]] of Object.entries<any>(CASES)) {
    it(`runs a migration ${name} once`, async () => {
      const options = { url: url(), migrations: [toCents(after)], migrationsTransactionMode }
      await Promise.all([
        migrating(site, options).initialize(),
        migrate(migrating(site, options)),
        migrate(migrating(site, options, plain)),
      ])
      expect(await price()).to.equal(2000)
      expect(await site.sql('SELECT name FROM migrations')).to.eql([{ name: 'ToCents1800000000000' }])
      await until(async () => (await lockHolders(site)).length === 0)
    })
  }
}

/** The sessions that hold the lock on migrations. */
export const lockHolders = (site) =>
  site.sql(`SELECT pid FROM pg_locks JOIN pg_database ON database = pg_database.oid AND datname = current_database()
    WHERE locktype = 'advisory' AND (classid::int8 << 32) + objid::int8 = 32199698154812262`)
