import { expect } from 'chai'
import { EntitySchema } from 'typeorm'
import { currentDb, handler, outsideTransaction } from '../../src/index.js'
import { gate, write } from '../support/ledger.js'
import { errorOf, FORMS, statuses, useApps } from './support.js'

const Line = new EntitySchema<{ n: number; note: string }>({
  name: 'ledger',
  columns: { n: { type: 'integer', primary: true, generated: true }, note: { type: 'text' } },
})
const circular = { toPostgres: undefined, self: {} }
circular.self = circular
const quietly = (promise) => promise.catch(() => {})
const BY_HAND = 'cannot end its transaction'
const GLOBAL = 'used the DataSource'

/** What a handler does after a write, and what the log then says. */
const MISTAKES: Record<string, [(context, dataSource) => unknown, string]> = {
  'swallows an SQL error': [({ db }) => quietly(db.query('SELECT 1/0')), 'went on after an SQL error'],
  'swallows a value that cannot be sent': [({ db }) => quietly(db.query('SELECT $1::json', [circular])), 'circular'],
  'leaves a failing query running': [({ db }) => void db.query('SELECT 1/(pg_sleep(0.02) IS NULL)::int'), 'by zero'],
  'leaves a nested transaction open': [({ db }) => db.queryRunner.startTransaction(), 'inside a nested transaction'],
  'throws with queries running': [
    ({ db }) =>
      Promise.all([db.query('SELECT pg_sleep(0.05)').then(() => write(db, 'x')), Promise.reject(Error('No'))]),
    'No',
  ],
  'returns a cycle': [() => circular, 'circular'],
  'returns a Map': [() => ({ found: new Map() }), 'Map (at found)'],
  'returns NaN': [() => [NaN], 'NaN'],
  'publishes a cycle': [({ publish }) => publish('', 'q', circular), 'circular'],
  'commits in SQL': [({ db }) => quietly(db.query('SELECT 1; commit')), BY_HAND],
  'commits through sql': [({ sql }) => quietly(sql('END')), BY_HAND],
  'commits through its runner': [({ db }) => quietly(db.queryRunner.commitTransaction()), BY_HAND],
  'rolls back in SQL, and writes on': [({ db }) => quietly(db.query('ROLLBACK')).then(() => write(db, 'x')), BY_HAND],
  'rolls back through its runner': [({ db }) => quietly(db.queryRunner.rollbackTransaction()), BY_HAND],
  'queries the DataSource': [(_, dataSource) => quietly(write(dataSource, 'x')), GLOBAL],
  "uses the DataSource's repository": [(_, dataSource) => dataSource.getRepository(Line).save({ note: 'x' }), GLOBAL],
  'opens a transaction on the DataSource': [(_, dataSource) => dataSource.transaction((db) => write(db, 'x')), GLOBAL],
}

describe('mistakes in a handler', () => {
  const { site, notes, open } = useApps()
  const database = { entities: [Line], poolSize: 2 }

  for (const [form, make] of Object.entries(FORMS)) {
    describe(`${form}, with a pool of two`, () => {
      let app
      before(async () => {
        const run = async (note, context) => {
          await write(context.db, note)
          return MISTAKES[note]?.[0](context, app.dataSource)
        }
        app = await open({ note: make(run) }, { database })
      })

      for (const [mistake, [, reason]] of Object.entries(MISTAKES)) {
        it(`fails alone, and leaves nothing, if it ${mistake}`, async () => {
          expect(statuses(await app.all('note', ['before', mistake, 'after']))).to.eql([200, 500, 200])
          expect(await notes()).to.eql(['before', 'after'])
          expect(site.logs.map(({ error }) => error).join()).to.include(reason)
        })
      }
    })
  }

  it('waits for a query that the handler left running, and commits it with the reply', async () => {
    const run = (_, { db }) => void db.query(`INSERT INTO ledger (note) SELECT 'slow' FROM pg_sleep(0.05)`)
    await (await open({ note: handler({ run }) })).call('note', {})
    expect(await notes()).to.eql(['slow'])
  })

  it('fails a request whose save it left half done', async () => {
    const run = (_, { db }) => {
      void db.query('SELECT pg_sleep(0.05)')
      void db.save(Line, { n: 9999, note: 'stray' })
    }
    const app = await open({ note: handler({ run }) }, { database })
    expect((await errorOf(app.call('note', {}))).cause.message).to.include('Is an await missing?')
    expect(await notes()).to.eql([])
  })

  for (const end of ['returns', 'throws', 'times out']) {
    it(`refuses everything that a handler tries after it ${end}`, async () => {
      const over = gate()
      let attempts
      const run = async (_, context) => {
        const { db, sql, publish } = context
        attempts = [
          () => write(db, 'x'),
          () => write(context.db, 'x'),
          () => write(currentDb(), 'x'),
          () => db.save(Line, { note: 'x' }),
          () => db.transaction((inner) => write(inner, 'x')),
          () => sql(`INSERT INTO ledger (note) VALUES ('x')`),
          () => publish('', 'q', {}),
        ].map((attempt) => errorOf(over.then(attempt)))
        if (end === 'throws') throw new Error('No')
        if (end === 'times out') await over
      }
      const app = await open({ late: handler({ run, timeoutMs: end === 'times out' ? 200 : 30_000 }) }, { database })
      // Subscribers are given the pool after the transaction. The handler must not get it too.
      app.dataSource.subscribers.push({ afterTransactionCommit() {} })
      expect((await app.request('late', {})).status).to.equal(end === 'returns' ? 200 : 500)
      over.open()
      for (const error of await Promise.all<Error>(attempts)) expect(error.message).to.include('request was over')
      expect(await notes()).to.eql([])
    })
  }

  it('leaves the DataSource to code outside handlers, and to outsideTransaction', async () => {
    const [entered, proceed] = [gate(), gate()]
    const run = async () => {
      await outsideTransaction(() => write(app.dataSource, 'on purpose'))
      entered.open()
      await proceed
      throw new Error('No')
    }
    const app = await open({ note: handler({ run }) })
    const reply = app.request('note', {})
    await entered
    await write(app.dataSource, 'elsewhere')
    proceed.open()
    await reply
    expect(await notes()).to.eql(['on purpose', 'elsewhere'])
  })
})
