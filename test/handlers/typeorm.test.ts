import { expect } from 'chai'
import { DataSource, EntitySchema } from 'typeorm'
import { currentDb, handler, migrate, migrations, Refusal } from '../../src/index.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { note, write } from '../support/ledger.js'
import { until } from '../support/until.js'
import { errorOf, FORMS, named, statuses, transactionOf, useApps } from './support.js'

const Line = new EntitySchema<{ n: number; note: string }>({
  name: 'ledger',
  columns: { n: { type: 'integer', primary: true, generated: true }, note: { type: 'text' } },
})
const failing = (db, work) =>
  db.transaction((inner) => work(inner).then(() => inner.query('SELECT 1/0'))).catch(() => {})

describe('in an existing app', () => {
  const { site, notes, open } = useApps()
  const database = { entities: [Line] }

  it("gives services their own request's transaction through currentDb()", async () => {
    const run = async (_, { db }) => (await transactionOf(db)) === (await transactionOf(currentDb(app.db)))
    const app = await open({ same: handler({ run }) })
    expect((await app.all('same', Array(12).fill({}))).map(({ body }) => body)).to.eql(Array(12).fill('true'))
    expect(currentDb(app.db)).to.equal(app.db)
    expect(() => currentDb()).to.throw('outside a handler')
  })

  for (const [form, make] of Object.entries(FORMS)) {
    it(`${form}: commits save() and nested transactions only with the request`, async () => {
      const run = async ({ note }, { db }) => {
        await db.save(Line, { note: `${note} saved` })
        await db.transaction((inner) => inner.getRepository(Line).save({ note: `${note} nested` }))
        await failing(db, (inner) => inner.transaction((deeper) => write(deeper, 'undone')))
        if (note === 'b') throw new Refusal('no', 'No')
      }
      const app = await open({ note: make(run) }, { database })
      expect(statuses(await app.all('note', named('a', 'b', 'c')))).to.eql([200, 409, 200])
      expect(await notes()).to.have.members(['a saved', 'a nested', 'c saved', 'c nested'])
    })

    it(`${form}: tells subscribers of the real commit, once it is visible`, async () => {
      const run = async ({ note }, { db }) => {
        await db.transaction((inner) => inner.save(Line, { note }))
        if (note === 'b') throw new Refusal('no', 'No')
      }
      const app = await open({ note: make(run) }, { database })
      const inserted = new Map()
      const committed: string[] = []
      app.dataSource.subscribers.push({
        afterInsert: ({ queryRunner, entity }) =>
          inserted.set(queryRunner, [...(inserted.get(queryRunner) ?? []), entity]),
        afterTransactionRollback: ({ queryRunner }) => inserted.delete(queryRunner),
        async afterTransactionCommit({ queryRunner, manager }) {
          for (const { n } of inserted.get(queryRunner)) committed.push((await manager.findOneBy(Line, { n }))?.note)
          inserted.delete(queryRunner)
        },
      })
      await app.resend((await app.all('note', named('a', 'b', 'c')))[0])
      await until(() => inserted.size === 0)
      expect(committed).to.have.members(['a', 'c'])
      expect(site.logs).to.eql([])
    })
  }

  it('lets a subscriber veto the commit, and only logs its failure afterwards', async () => {
    const app = await open({ note })
    app.dataSource.subscribers.push({ afterTransactionCommit: () => Promise.reject(new Error('Too late')) })
    await app.call('note', { note: 'a' })
    await until(() => site.logs.some(({ error }) => error === 'Too late'))
    app.dataSource.subscribers.push({ beforeTransactionCommit: () => Promise.reject(new Error('Veto')) })
    expect((await errorOf(app.call('note', { note: 'b' }))).cause.message).to.equal('Veto')
    expect(await notes()).to.eql(['a'])
  })

  it('keeps nested transactions that run side by side apart, with their messages', async () => {
    const run = async (_, { db, publish }) => {
      const both = (name) => (inner) => (publish('', name, {}), write(inner, name))
      const beside = async (inner) => (await both('undone')(inner), outside())
      let outside
      const published = new Promise((resolve) => (outside = resolve)).then(() => publish('', 'beside', {}))
      await Promise.all([failing(db, beside), db.transaction(both('kept')), published])
    }
    const app = await open({ note: handler({ run }) })
    await app.call('note', {})
    expect(await notes()).to.eql(['kept'])
    expect((await app.outbox()).map(({ routingKey }) => routingKey)).to.eql(['beside', 'kept'])
  })

  it("fails a request whose nested rollback took another branch's write along", async () => {
    const run = (_, { db }) => Promise.all([failing(db, (inner) => write(inner, 'undone')), write(db, 'beside')])
    const app = await open({ note: handler({ run }) })
    expect((await errorOf(app.call('note', {}))).cause.message).to.include('took a query from outside it along')
  })

  it('goes on after a table changes under a statement that recurs', async () => {
    await site.sql(`CREATE TABLE changing AS SELECT 1 AS a`)
    const run = (_, { db }) => db.query('SELECT * FROM changing WHERE a = $1', [1])
    const app = await open({ read: handler({ run }) }, { database: { poolSize: 2 } })
    await app.all('read', Array(12).fill({}))
    await site.sql(`ALTER TABLE changing ADD b int DEFAULT 2`)
    expect(await app.call('read', {})).to.eql([{ a: 1, b: 2 }])
  })

  it("migrates through the app's own runner, and leaves its DataSource as it was", async () => {
    const scratch = await createScratchDatabase(site.databaseUrl)
    site.defer(() => scratch.drop())
    const dataSource = new DataSource({
      type: 'postgres',
      url: scratch.url,
      migrations: migrations(),
    })
    site.defer(() => dataSource.destroy())
    const options = { dataSource, handlers: { ping: handler({ run: () => 'pong' }) } }
    expect((await errorOf(site.serve(options))).message).to.include('lacks migrations')
    await dataSource.runMigrations()
    expect([await dataSource.runMigrations(), await migrate(dataSource)]).to.eql([[], []])

    const traits = () => [Object.keys(dataSource), { ...dataSource.options }, process.listenerCount('SIGTERM')]
    const before = traits()
    const worker = await site.serve(options)
    expect((await (await site.caller()).json('ping')).json).to.equal('pong')
    await worker.stop()
    expect(traits()).to.eql(before)

    for (const _ of migrations()) await dataSource.undoLastMigration()
    expect(await dataSource.query(`SELECT tablename FROM pg_tables WHERE schemaname = 'reprise_data'`)).to.have.length(
      1,
    )
  })

  it('serves several queues, each with its own operations', async () => {
    const admin = site.newQueue()
    const handlers = { note, wipe: handler({ run: () => 'wiped' }) }
    await site.serve({ handlers, queues: [{ name: site.queue, operations: ['note'] }, admin] })
    const alice = await site.caller()
    const replies = [
      await alice.json('note', { note: 'a' }),
      await alice.json('wipe'),
      await alice.json('wipe', {}, { queue: admin }),
    ]
    expect(statuses(replies)).to.eql([200, 404, 200])
  })

  it('takes other names for the reply table and the control headers', async () => {
    const names = {
      replyTable: 'sent_messages',
      headerNames: { resend: 'x-again', status: 'x-code', replayed: 'x-old' },
    }
    const dataSource = new DataSource({ type: 'postgres', url: site.databaseUrl })
    site.defer(() => dataSource.destroy())
    await migrate(dataSource, names)
    await site.serve({ handlers: { note }, dataSource, ...names })
    const alice = await site.caller()
    const first = await alice.json('note', { note: 'a' }, { messageId: 'renamed' })
    const again = await alice.json('note', { note: 'a' }, { correlationId: 'renamed', headers: { 'x-again': 1 } })
    expect(again.headers).to.eql({ 'x-code': 200, 'x-old': true, 'processed-at': first.headers['processed-at'] })
    expect(await notes()).to.eql(['a'])
    expect(await site.sql('SELECT request_id FROM reprise_data.sent_messages')).to.eql([{ request_id: 'renamed' }])
  })
})
