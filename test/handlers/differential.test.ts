import { expect } from 'chai'
import * as fc from 'fast-check'
import { DataSource, EntityManager, EntitySchema, In, MoreThan, Repository } from 'typeorm'
import { handler } from '../../src/index.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { useApps } from './support.js'

const Owner = new EntitySchema<any>({
  name: 'owner',
  columns: { id: { type: 'integer', primary: true }, name: { type: 'text' } },
  relations: { items: { type: 'one-to-many', target: 'item', inverseSide: 'owner', cascade: true } },
})
const Item = new EntitySchema<any>({
  name: 'item',
  columns: {
    id: { type: 'integer', primary: true },
    count: { type: 'integer', default: 0 },
    // The table's type for these changes between calls, as it does when a migration runs ahead of a deploy.
    code: { type: 'text', nullable: true },
    amount: { type: 'numeric', nullable: true },
    due: { type: 'text', nullable: true },
    extra: { type: 'jsonb', nullable: true },
    gone: { type: 'timestamptz', nullable: true, deleteDate: true },
  },
  relations: { owner: { type: 'many-to-one', target: 'owner', inverseSide: 'items', onDelete: 'SET NULL' } },
})
const entities = [Owner, Item]
const TABLES = `DROP TABLE IF EXISTS item, owner;
  CREATE TABLE owner (id int PRIMARY KEY, name text NOT NULL);
  CREATE TABLE item (id int PRIMARY KEY, count int NOT NULL DEFAULT 0, code int, amount real, due date, extra jsonb,
    gone timestamptz, "ownerId" int REFERENCES owner ON DELETE SET NULL)`
const TYPES = {
  code: ['integer', 'bigint', 'text'],
  amount: ['real', 'numeric(14,2)', 'float8'],
  due: ['date', 'timestamp', 'timestamptz'],
}

const order = { id: 'ASC' }
const byId = (rows) => rows.toSorted((a, b) => a.id - b.id)
const found = (then) => async (on, row) => {
  const item = await on.findOne({ where: { id: row.id }, withDeleted: true })
  return item && then(on, item)
}

/** A call of each method, on a repository or on a manager that is bound to the entity. */
const CALLS: Record<string, (on, row, db) => unknown> = {
  save: (on, row) => on.save({ ...row }),
  insert: (on, row) => on.insert({ ...row }),
  upsert: (on, row) => on.upsert({ ...row }, ['id']),
  update: (on, { id, ...rest }) => on.update({ id }, rest),
  updateAll: (on, { code }) => on.updateAll({ code }),
  increment: (on, { id }) => on.increment({ id }, 'count', 2),
  decrement: (on, { id }) => on.decrement({ id }, 'count', 1),
  delete: (on, { id }) => on.delete({ id }),
  deleteAll: (on) => on.deleteAll(),
  softDelete: (on, { id }) => on.softDelete({ id }),
  restore: (on, { id }) => on.restore({ id }),
  remove: found((on, item) => on.remove(item)),
  softRemove: found((on, item) => on.softRemove(item)),
  recover: found((on, item) => on.recover(item)),
  clear: (on) => on.clear(),
  preload: async (on, row) => {
    const item = await on.preload({ id: row.id, code: row.code })
    return item && on.save(item)
  },
  create: (on, row) => on.save(on.create({ ...row })),
  merge: (on, row) => on.save(on.merge(on.create({ id: row.id }), { ...row })),
  hasId: (on, row) => on.hasId(on.create({ ...row })),
  getId: (on, row) => on.getId(on.create({ ...row })),
  find: (on) => on.find({ relations: { owner: true }, order, take: 3 }),
  findBy: async (on, { code }) => byId(await on.findBy({ code })),
  findByIds: async (on, { id }) => byId(await on.findByIds([id, 1])),
  findOne: (on, { id }) => on.findOne({ where: { id }, lock: { mode: 'pessimistic_write' } }),
  findOneBy: (on, { id }) => on.findOneBy({ id }),
  findOneById: (on, { id }) => on.findOneById(id),
  findOneOrFail: (on, { id }) => on.findOneOrFail({ where: { id }, relations: { owner: true } }),
  findOneByOrFail: (on, { id }) => on.findOneByOrFail({ id }),
  findAndCount: (on) => on.findAndCount({ relations: { owner: true }, relationLoadStrategy: 'query', order }),
  findAndCountBy: async (on, { id }) => (await on.findAndCountBy({ id: In([id, 2]) }))[1],
  count: (on) => on.count(),
  countBy: (on, { amount }) => on.countBy({ amount: MoreThan(amount) }),
  exist: (on, { id }) => on.exist({ where: { id } }),
  exists: (on, { due }) => on.exists({ where: { due } }),
  existsBy: (on, { id }) => on.existsBy({ id }),
  sum: (on) => on.sum('count'),
  average: (on) => on.average('count'),
  minimum: (on) => on.minimum('count'),
  maximum: (on) => on.maximum('count'),
  createQueryBuilder: (on, { id }) => on.createQueryBuilder('item').relation('owner').of(id).loadOne(),
  query: (_, { id, code, due }, db) => db.query('UPDATE item SET code = $2, due = $3 WHERE id = $1', [id, code, due]),
  sql: (_, { id, amount }, db) => db.sql`UPDATE item SET amount = ${amount} WHERE id = ${id}`,
  transaction: (_, row, db) => db.transaction((inner) => inner.insert(Item, { ...row })).catch(({ code }) => code),
  getRepository: (_, row, db) => db.getRepository(Owner).save({ id: row.id, name: row.code, items: [{ ...row }] }),
  withRepository: (_, row, db) =>
    db.withRepository((db.dataSource ?? db.connection).getRepository(Item)).save({ ...row }),
  extend: (_, { id }, db) => db.getRepository(Item).extend({}).findOneBy({ id }),
}
/** These are private, are for other databases or kinds of entity, or do nothing in a transaction. */
const NOT_CALLED =
  /^(constructor|release|get(Mongo|Custom|Tree)Repository|callAggregateFun|normalize\w+|incrementOr\w+)$/

const methodsOf = (type) =>
  Object.entries(Object.getOwnPropertyDescriptors(type.prototype)).flatMap(([name, { value }]) => (value ? name : []))
const METHODS = { manager: methodsOf(EntityManager), repository: methodsOf(Repository) }
const callable = Object.entries(METHODS).flatMap(([via, names]) =>
  names.filter((method) => Object.hasOwn(CALLS, method)).map((method) => ({ via, method })),
)

async function perform(db, calls) {
  const bound = new Proxy(db, { get: (_, method) => db[method].bind(db, Item) })
  const results: unknown[] = []
  for (const { via, method, row } of calls) {
    results.push(await CALLS[method](via === 'manager' ? bound : db.getRepository(Item), row, db))
  }
  // The time of a soft delete differs between two databases.
  return JSON.stringify(results, (name, value) => (name === 'gone' ? Boolean(value) : value))
}

const row = fc.record({
  id: fc.integer({ min: 1, max: 4 }),
  code: fc.constantFrom('007', '12', '0042'),
  amount: fc.constantFrom('1234567.89', '0.1', '16777217'),
  due: fc.constantFrom('2027-01-05', '2027-03-01T17:45:00', '2027-06-30T23:30:00+05:00'),
  extra: fc.constantFrom(null, { a: [1] }, { b: "it's" }),
})
const call = fc.tuple(fc.constantFrom(...callable), row).map(([which, row]) => ({ ...which, row }))
const change = fc.constantFrom(
  ...Object.entries(TYPES).flatMap(([column, types]) =>
    types.map((type) => `ALTER TABLE item ALTER ${column} TYPE ${type} USING ${column}::${type}`),
  ),
)
// Statements must recur on a connection before and after a change, so every request also saves a row. Plain TypeORM
// preloads outside the transaction, where it would miss the request's earlier writes, so that call only comes first.
const request = fc
  .tuple(call, row, fc.array(call, { maxLength: 2 }))
  .map(([first, row, calls]) => [
    first,
    { via: 'manager', method: 'upsert', row },
    ...calls.filter(({ method }) => method !== 'preload'),
  ])

describe('TypeORM calls, through Reprise and on a plain DataSource', () => {
  const { site, open } = useApps()

  it('are tried for every method of EntityManager and Repository', () => {
    const missing = Object.values(METHODS).flatMap((names) => names.filter((name) => !Object.hasOwn(CALLS, name)))
    expect(missing.filter((name) => !NOT_CALLED.test(name))).to.eql([])
  })

  for (const shareTransaction of [false, true]) {
    it(`give the same results and rows, also across changes of the schema (shareTransaction: ${shareTransaction})`, async () => {
      const scratch = await createScratchDatabase(site.databaseUrl)
      site.defer(() => scratch.drop())
      const plain = await new DataSource({ type: 'postgres', url: scratch.url, entities }).initialize()
      site.defer(() => plain.destroy())
      const run = (calls, { db }) => perform(db, calls)
      const work = handler({ run, shareTransaction, orderingKey: () => 'all' })
      const app = await open({ work }, { database: { entities, poolSize: 1 } })
      const both = (text) => Promise.all([app.db.query(text), plain.query(text)])
      const failed = (error) => `failed: ${error.message}`
      const succeeded = new Set()

      await both(TABLES)
      const rounds = fc.tuple(fc.array(request, { minLength: 4, maxLength: 8 }), change)
      for (const [requests, alter] of await fc.sample(rounds, { seed: shareTransaction ? 2 : 1, numRuns: 100 })) {
        const actual = await Promise.all(
          requests.map((calls) => app.call('work', calls).catch(({ cause }) => failed(cause))),
        )
        for (const [index, calls] of requests.entries()) {
          const expected = await plain.transaction((db) => perform(db, calls)).catch(failed)
          expect(actual[index], JSON.stringify(calls)).to.equal(expected)
          if (!expected.startsWith('failed')) for (const { method } of calls) succeeded.add(method)
        }
        const [ours, theirs] = await both(`SELECT (to_jsonb(item) - 'gone')::text AS item, gone IS NULL AS kept, name
          FROM item FULL JOIN owner ON owner.id = "ownerId" ORDER BY item.id, owner.id`)
        expect(ours).to.eql(theirs)
        await both(alter)
      }
      expect(
        callable.filter(({ method }) => !succeeded.has(method)),
        'calls that never succeeded',
      ).to.eql([])
    })
  }
})
