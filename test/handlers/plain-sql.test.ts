import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import pg from 'pg'
import { lockHandlers, releaseLock, takeLock } from '../../handlers/locks/index.js'
import { requireTicket, ticketHandlers } from '../../handlers/tickets/index.js'
import { handler, Refusal } from '../../src/index.js'
import { gate, write } from '../support/ledger.js'
import { until } from '../support/until.js'
import { errorOf, FORMS, hold, statuses, useApps } from './support.js'

describe("a handler's SQL", () => {
  const { site, notes, open } = useApps()
  /** All requests then meet on one connection. */
  const single = { database: { poolSize: 1 } }
  const anySql = handler({ run: ({ text, values }: any, { sql }) => sql(text, values) })
  const prepared = async (app) =>
    (await app.call('anySql', { text: 'SELECT statement FROM pg_prepared_statements' })).map((row) => row.statement)

  describe("after a column's type has changed", () => {
    const CHANGES = [
      ['integer', 'text', 1, '007', '007'],
      ['real', 'numeric(14,2)', 1.5, '1234567.89', '1234567.89'],
      ['date', 'timestamp', '2027-01-05', '2027-01-05 17:45', '2027-01-05 17:45:00'],
      ['integer', 'bigint', 1, 5e9, '5000000000'],
    ]
    const WAYS = {
      'db.query': ({ db }, text, values) => db.query(text, values),
      sql: ({ sql }, text, values) => sql(text, values),
      'sql.later': ({ sql }, text, values) => sql.later(text, values),
    }
    for (const [way, send] of Object.entries(WAYS)) {
      it(`stores through ${way} what plain pg stores`, async () => {
        const run = async ({ table, id, value }: any, context) => {
          await send(context, `INSERT INTO ${table} VALUES ($1::int, $2)`, [id, value])
        }
        const app = await open({ put: handler({ run }) }, single)
        for (const [from, to, before, after, stored] of CHANGES) {
          const table = `t${randomUUID().slice(0, 8)}`
          await site.sql(`CREATE TABLE ${table} (id int, value ${from})`)
          for (let n = 0; n < 12; n++) await app.call('put', { table, id: 0, value: before })
          await site.sql(`ALTER TABLE ${table} ALTER value TYPE ${to}`)
          await app.call('put', { table, id: 1, value: after })
          expect(await site.sql(`SELECT value::text FROM ${table} WHERE id = 1`)).to.eql([{ value: stored }])
        }
      })
    }

    it('gets the new columns from a prepared statement', async () => {
      await site.sql('CREATE TABLE widening AS SELECT 1 AS a')
      const app = await open({ anySql }, single)
      const read = () => app.call('anySql', { text: 'SELECT * FROM widening WHERE a = $1::int', values: [1] })
      await read()
      await site.sql(`ALTER TABLE widening ADD b int DEFAULT 2`)
      expect(await read()).to.eql([{ a: 1, b: 2 }])
    })
  })

  it('is prepared only if its text fixes every type, and has no literal that is read once', async () => {
    const app = await open({ anySql }, single)
    const safe = ['SELECT $1::int AS "it\'s"', `SELECT $1::text || 'a'::text`, 'SELECT ($1::int) - 1']
    const others = [
      'SELECT $1 + 1',
      'SELECT $1::int, $1',
      `SELECT $1::int, 'today'::date`,
      `SELECT $1::int, date 'today'::text`,
      `SELECT $1::int, $$now$$::timestamptz`,
      `SELECT $1::int /* ' */, 'now'::date, /* '::text */ 1`,
      'SELECT $1::information_schema.cardinal_number',
    ]
    for (const text of [...safe, ...others]) await app.call('anySql', { text, values: [1] })
    expect(await prepared(app)).to.include.members(safe)
    for (const text of others) expect(await prepared(app)).not.to.include(text)
  })

  it("reads the literal 'now' anew each time", async () => {
    const app = await open({ anySql }, single)
    const now = () => app.call('anySql', { text: `SELECT 'now'::timestamptz, $1::int`, values: [1] })
    const first = await now()
    await sleep(5)
    expect(await now()).not.to.eql(first)
  })

  it('works in onFailure after a table has gained a column', async () => {
    await site.sql('CREATE TABLE failures (status int)')
    const onFailure = ({ status }, { sql }) => sql('INSERT INTO failures VALUES ($1::int) RETURNING *', [status])
    const app = await open({ work: handler({ run: () => new Refusal('no', 'No'), onFailure }) }, single)
    await app.request('work', 1)
    await site.sql('ALTER TABLE failures ADD note text')
    await app.request('work', 2)
    expect(await site.sql('SELECT status FROM failures')).to.eql([{ status: 409 }, { status: 409 }])
  })

  it('is prepared in the bundled operations', async () => {
    const app = await open({ anySql, ...lockHandlers(), ...ticketHandlers() }, single)
    for (const lock of [true, false]) await app.call('general-lock', { id: 1, lock })
    await app.call('ticket-use', await app.call('ticket-issue', {}))
    const texts = await prepared(app)
    const about = (table) => texts.filter((text) => text.includes(`reprise_data.${table}`)).length
    expect([about('locks'), about('ticket')]).to.eql([2, 5])
  })

  describe('under another role', () => {
    const role = `tenant_${randomUUID().slice(0, 8)}`
    before(async () => {
      await site.sql(`CREATE ROLE ${role}; GRANT ${role} TO CURRENT_USER;
        CREATE TABLE owned (who text DEFAULT current_user, tenant text); CREATE TABLE seen (who text);
        GRANT ALL ON owned, seen TO ${role};
        CREATE FUNCTION become() RETURNS text LANGUAGE sql AS $$SELECT set_config('role', '${role}', true)$$;
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN INSERT INTO seen SELECT current_user; RETURN NULL; END$$;
        CREATE CONSTRAINT TRIGGER late AFTER INSERT ON owned INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION see()`)
      site.defer(() => site.sql(`DROP OWNED BY ${role}; DROP ROLE ${role}`))
    })
    const authors = async () =>
      [
        ...(await site.sql('DELETE FROM owned RETURNING who')),
        ...(await site.sql('DELETE FROM seen RETURNING who')),
      ].map(({ who }) => who)

    for (const [form, make] of Object.entries(FORMS)) {
      for (const become of ['SET LOCAL ROLE', 'a function']) {
        it(`commits with its reply and its messages (${form}, ${become})`, async () => {
          const run = async (_, { db, publish }) => {
            await db.query(become === 'a function' ? 'SELECT become()' : `SET LOCAL ROLE ${role}`)
            await db.query('INSERT INTO owned DEFAULT VALUES')
            publish('', 'q', {})
          }
          const app = await open({ work: make(run) }, single)
          expect(statuses(await app.all('work', [1, 2, 3]))).to.eql([200, 200, 200])
          expect(await authors()).to.eql(Array(6).fill(role))
        })
      }
    }

    it('can use tickets and locks, and keeps its role meanwhile', async () => {
      const run = async (_, context) => {
        await context.sql(`SET LOCAL ROLE ${role}`)
        await Promise.all([takeLock(context, { id: 5 }), context.sql('INSERT INTO owned DEFAULT VALUES')])
        await releaseLock(context, { id: 5 })
        await context.sql('INSERT INTO owned DEFAULT VALUES')
      }
      const app = await open({ ...ticketHandlers(), work: handler({ run, steps: [requireTicket()] }) })
      const { ticket } = await app.call('ticket-issue', {})
      await app.call('work', {}, { ticket })
      expect(await authors()).to.eql(Array(4).fill(role))
      expect((await app.request('work', {}, { ticket })).status).to.equal(409)
    })

    it('still fails where that role may not write', async () => {
      const run = (_, { sql }) => void sql.later(`SET LOCAL ROLE ${role}; INSERT INTO ledger (note) VALUES ('x')`)
      const app = await open({ work: handler({ run }) })
      expect((await errorOf(app.call('work', {}))).cause.message).to.include('permission denied for table ledger')
    })
  })

  describe('leaves nothing on the connection for the next request', () => {
    const tenant = async (app) =>
      (await app.call('anySql', { text: `SELECT current_setting('app.tenant', true) t` }))[0].t
    const LASTING: [string, unknown[]?][] = [
      [`SET app.tenant = 'acme'`],
      [`/* why */ set session "app"."tenant" TO acme`],
      [`SELECT 1; SET app.tenant = 'acme'`],
      [`SELECT set_config('app.tenant', $1, false)`, ['acme']],
      [`SELECT pg_catalog.set_config('app.tenant', coalesce($1, 'a,b'), $2)`, ['acme', false]],
      [`DO $$ BEGIN IF true THEN SET app.tenant = 'acme'; END IF; END $$`],
      [`DO $$ BEGIN PERFORM set_config('app.tenant', 'acme', false); END $$`],
    ]
    const LOCAL: [string, unknown[]?][] = [
      [`SET LOCAL app.tenant = 'acme'`],
      [`SELECT set_config('app.tenant', coalesce($1, 'a'), true)`, ['acme']],
      [`SELECT set_config('app.tenant', $1, $2)`, ['acme', true]],
      [`SET CONSTRAINTS ALL DEFERRED; UPDATE ledger SET note = 'set_config(a, b, false); SET a = 1'`],
      [`DO $$ BEGIN IF true THEN UPDATE ledger SET note = 'a'; END IF; END $$`],
    ]

    it('by a setting, which is refused with the remedy unless it is local', async () => {
      const app = await open({ anySql }, single)
      for (const [text, values] of LASTING) {
        expect((await errorOf(app.call('anySql', { text, values }))).cause.message, text).to.include('SET LOCAL')
      }
      for (const [text, values] of LOCAL) await app.call('anySql', { text, values })
      expect((await tenant(app)) ?? '').to.equal('')
    })

    it('by dynamic SQL, a reset or a purge task', async () => {
      const app = await open({ anySql }, single)
      await app.call('anySql', { text: `DO $$ BEGIN EXECUTE format('SET app.tenant = %L', 'acme'); END $$` })
      expect(await tenant(app)).to.equal(null)
      const pid = () => app.call('anySql', { text: 'SELECT pg_backend_pid()' })
      const before = await pid()
      await app.call('anySql', { text: 'RESET search_path' })
      expect(await pid()).not.to.eql(before)

      const purged = gate()
      const purgeTasks = [async (sql) => (await sql(`SET app.tenant = 'acme'`), purged.open(), 0)]
      const { dataSource } = await site.serve({ handlers: { anySql }, purgeTasks, ...single })
      await purged
      expect(await dataSource.query(`SELECT current_setting('app.tenant', true) t`)).to.eql([{ t: null }])
    })

    for (const shareTransaction of [false, true]) {
      it(`by a temporary table, even one of a stored function (shareTransaction: ${shareTransaction})`, async () => {
        await site.sql(`CREATE OR REPLACE FUNCTION scratch() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
          CREATE TEMP TABLE IF NOT EXISTS mine (n int); CREATE TEMP TABLE brief () ON COMMIT DROP;
          INSERT INTO mine VALUES (1); RETURN (SELECT count(*) FROM mine); END $$`)
        const run = (_, { sql }) => sql('SELECT scratch()::int AS n')
        const app = await open({ work: handler({ run, shareTransaction }) }, single)
        const replies = [...(await app.all('work', [1, 2, 3])), await app.request('work', 4)]
        expect(replies.map((reply) => reply.fields())).to.eql(Array(4).fill([{ n: 1 }]))
      })
    }

    it("by a session's advisory lock", async () => {
      const app = await open({ anySql }, single)
      await app.request('anySql', { text: 'SELECT pg_advisory_lock(77), 1 / (random() * 0)::int' })
      const held = `SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 77`
      await until(async () => (await site.sql(held)).length === 0, { timeoutMs: 3000 })
    })
  })

  it('may make a refusal of NOWAIT, and is run again if it lets that error pass', async () => {
    await site.sql(`INSERT INTO ledger (note) VALUES ('held')`)
    const release = await hold(site, 'SELECT FROM ledger FOR UPDATE')
    await site.sql(`CREATE FUNCTION grab() RETURNS SETOF int LANGUAGE sql AS 'SELECT n FROM ledger FOR UPDATE NOWAIT'`)
    const grab = (_, { db }) => db.query('SELECT grab()')
    const refuse = (_, context) => grab(_, context).catch(() => Promise.reject(new Refusal('busy', 'Busy')))
    const app = await open({ grab: handler({ run: grab }), refuse: handler({ run: refuse, timeoutMs: 1000 }) })
    expect((await errorOf(app.call('refuse', {}))).code).to.equal('busy')
    app.events.once('retried', release)
    expect((await app.request('grab', {})).status).to.equal(200)
  })

  it('never runs at a weaker isolation than db.transaction() asks for', async () => {
    const run = (level: any, { db }) => db.transaction(level, (inner) => write(inner, level))
    const app = await open({ work: handler({ run, isolation: 'REPEATABLE READ' }) })
    for (const level of ['READ COMMITTED', 'REPEATABLE READ']) await app.call('work', level)
    expect((await errorOf(app.call('work', 'SERIALIZABLE'))).cause.message).to.include("handler's isolation option")
    expect(await notes()).to.eql(['READ COMMITTED', 'REPEATABLE READ'])
  })

  for (const zone of ['Europe/Prague', 'America/Sao_Paulo']) {
    it(`gives a DATE as pg does, and replies with its day, in ${zone}`, async () => {
      const before = process.env.TZ
      process.env.TZ = zone
      site.defer(() => (before ? (process.env.TZ = before) : delete process.env.TZ))
      const run = async (_, { sql, db, publish }) => {
        const [{ day }] = await sql(`SELECT DATE '2027-03-01' AS day`)
        const [{ days }] = await db.query(`SELECT ARRAY[DATE '2017-10-15', NULL] AS days`)
        const [{ instant }] = await sql('SELECT $1::timestamptz AS instant', [day])
        publish('', 'q', { day })
        return { day, days, instant, month: day.getMonth() }
      }
      const app = await open({ days: handler({ run }) })
      const instant = new Date(2027, 2, 1).toISOString()
      expect(await app.call('days', {})).to.eql({ day: '2027-03-01', days: ['2017-10-15', null], instant, month: 2 })
      expect((await app.outbox()).at(-1).payload).to.eql({ day: '2027-03-01' })

      const types = { getTypeParser: (id) => (id === 1082 ? (text) => new Date(text) : pg.types.getTypeParser(id)) }
      const inUtc = await open({ anySql }, { database: { extra: { types } } })
      const [{ date }] = await inUtc.call('anySql', { text: `SELECT DATE '2027-03-01'` })
      expect(date).to.equal('2027-03-01T00:00:00.000Z')
    })
  }
})
