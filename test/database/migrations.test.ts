import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect } from 'chai'
import { allMigrations } from '../../entities/migrations/index.js'
import { entities, migrations } from '../../src/index.js'
import { createDataSource } from '../../src/postgres/data-source.js'
import { applyMigrations, pendingMigrations } from '../../src/store/migrations.js'
import { openPool } from '../../src/postgres/pool.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { servers } from '../support/servers.js'

const NAMES = allMigrations('replies').map(({ name }) => name)

describe('migrations', () => {
  let database, pool, sql
  beforeEach(async () => {
    database = await createScratchDatabase(servers().databaseUrl)
    pool = await openPool(database.url)
    sql = pool.sql
  })
  afterEach(async () => {
    await pool.close()
    await database.drop()
  })

  const node = async (args, url = database.url) => {
    const options = { env: { ...process.env, DATABASE_URL: url } }
    return (await promisify(execFile)(process.execPath, ['--import=tsx', ...args], options)).stdout
  }
  const typeorm = (command) => node(['node_modules/typeorm/cli.js', '-d', 'ormconfig.ts', command])
  const ledger = async () => (await sql('SELECT name FROM reprise_data.migrations')).map(({ name }) => name)
  const ownTables = async () => {
    for (const table of ['migrations', 'replies', 'locks']) {
      await sql(`CREATE TABLE IF NOT EXISTS public.${table} AS SELECT 'mine' AS owner`)
    }
    return sql(`SELECT relname, xmin::text, 
        (TABLE public.migrations) || (TABLE public.replies) || (TABLE public.locks) AS content
      FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname NOT LIKE '%reprise_migrations%'
        AND relkind <> 'i' ORDER BY 1`)
  }

  for (const isolation of ['read committed', 'serializable']) {
    it(`apply once when eight runners start together on an empty database (${isolation})`, async () => {
      const url = new URL(database.url)
      await sql(`ALTER DATABASE ${url.pathname.slice(1)} SET default_transaction_isolation = '${isolation}'`)
      const runners = await Promise.all(Array.from({ length: 8 }, () => openPool(database.url)))
      const applied = await Promise.all(
        runners.map((runner) => applyMigrations(runner.sql).finally(() => runner.close())),
      )
      expect(applied.filter((names) => names.length > 0).length, 'runners that raced').to.be.above(1)
      expect(await ledger()).to.have.members(NAMES)
    })
  }

  it("run from the command, and leave the user's tables of the same names alone", async () => {
    const before = await ownTables()
    expect(await node(['src/cli/main.ts', 'migrate'])).to.include(`Applied ${NAMES[0]}`)
    expect(await applyMigrations(sql)).to.deep.equal([])
    expect(await ownTables()).to.deep.equal(before)
  })

  it('print without a server as a script that can run twice', async () => {
    const script = await node(['src/cli/main.ts', 'migrate', '--sql'], '')
    await sql(script)
    await sql(script)
    expect(await pendingMigrations(sql)).to.deep.equal([])
  })

  it("run and revert with TypeORM's CLI and ormconfig.ts", async () => {
    const before = await ownTables()
    await typeorm('migration:run')
    expect(await ledger()).to.have.members(NAMES)
    await typeorm('migration:revert')
    expect((await pendingMigrations(sql)).map(({ name }) => name)).to.deep.equal(NAMES.slice(-1))
    expect(await ownTables()).to.deep.equal(before)
  })

  it('all revert, to an empty ledger', async () => {
    await applyMigrations(sql)
    const dataSource = await createDataSource({
      url: database.url,
      migrations: migrations(),
    }).initialize()
    try {
      await dataSource.runMigrations()
      for (const _ of NAMES) await dataSource.undoLastMigration()
    } finally {
      await dataSource.destroy()
    }
    const left = await sql(
      `SELECT relname FROM pg_class WHERE relnamespace = 'reprise_data'::regnamespace AND relkind <> 'i'`,
    )
    expect(left).to.deep.equal([{ relname: 'migrations' }])
    expect(await ledger()).to.deep.equal([])
  })

  it('make the columns that the entities describe, which synchronize leaves alone', async () => {
    const options = { replyTable: 'Answers' }
    await applyMigrations(sql, options)
    const dataSource = await createDataSource({ url: database.url, entities: entities(options) }).initialize()
    try {
      for (const { tableName, columns, target } of dataSource.entityMetadatas) {
        const actual = await sql(
          `SELECT column_name || ' ' || replace(udt_name::regtype::text, 'timestamp with time zone', 'timestamptz') || ' ' || is_nullable AS text
           FROM information_schema.columns WHERE table_schema = 'reprise_data' AND table_name = $1`,
          [tableName],
        )
        const described = columns.map(
          (each) =>
            `${each.databaseName} ${String(each.type)}${each.isArray ? '[]' : ''} ${each.isNullable ? 'YES' : 'NO'}`,
        )
        expect(described, tableName).to.have.members(actual.map(({ text }) => text))
        expect(await dataSource.getRepository(target).find()).to.deep.equal([])
      }
      expect((await dataSource.driver.createSchemaBuilder().log()).upQueries).to.deep.equal([])
    } finally {
      await dataSource.destroy()
    }
  })
})
