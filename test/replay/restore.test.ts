import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'chai'
import { connect } from '../../src/client/index.js'
import { openPool } from '../../src/postgres/pool.js'
import { createDataSource, migrate, serve } from '../../src/index.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { restoreSenders } from '../../src/replay/senders.js'
import { failureOf } from '../client/scripted.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { APP, handlers, TABLE } from './bank.js'

const STATE = [
  'SELECT * FROM accounts ORDER BY name',
  'SELECT id, user_id FROM reprise_data.locks WHERE user_id IS NOT NULL ORDER BY id',
  'SELECT login, user_id FROM reprise_data.logins ORDER BY login',
  'SELECT request_id, operation, sender, user_id, status, fingerprint FROM reprise_data.replies ORDER BY 1, 2, 3',
]
const lock = (id, timeout = 0) => ({ id, lock: true, timeout })
const quiet = { debug() {}, info() {}, warn() {}, error() {} }

describe('reprise replay --direct', () => {
  const site = useSite()
  const nameOf = ({ url }) => new URL(url).pathname.slice(1)
  const stateOf = (db) => Promise.all(STATE.map((text) => db.query(text)))
  let live, backup, journal

  /** Runs `work` while two workers serve the database, and then leaves it without connections. */
  async function serving({ url }, work) {
    const dataSource = createDataSource({ url })
    await migrate(dataSource)
    const options = { dataSource, handlers, journal, amqpUrl: site.amqpUrl, queues: [site.queue], logger: quiet }
    const workers = [await serve(options), await serve(options)]
    try {
      return await work(dataSource)
    } finally {
      await Promise.all(workers.map((worker) => worker.stop()))
      await dataSource.destroy()
    }
  }

  before(async () => {
    live = await createScratchDatabase(site.databaseUrl)
    backup = await createScratchDatabase(site.databaseUrl)
    journal = mkdtempSync(join(tmpdir(), 'reprise-restore-'))
    site.defer(() => Promise.all([live.drop(), backup.drop()]))
    site.defer(() => rmSync(journal, { recursive: true }))
  })

  it('brings an earlier copy of the database to the same balances, lock holders and answers', async () => {
    const [alice, bob, carol] = await Promise.all(['alice', 'bob', 'carol'].map((login) => site.caller(login)))
    await serving(live, async (db) => {
      await db.query(TABLE)
      await alice.json('book', { account: 'a', cents: 100 })
      await alice.json('general-lock', lock(1))
    })
    await backup.drop()
    await site.sql(`CREATE DATABASE ${nameOf(backup)} TEMPLATE ${nameOf(live)}`)

    const late = ['book', { account: 'b', cents: -5 }, { messageId: 'late' }] as const
    const expected = await serving(live, async (db) => {
      // A number that no journal line has, so that the later ones cannot come out right by chance.
      await db.query(`SELECT nextval('reprise_data.user_numbers')`)
      expect((await carol.json(...late)).status).to.equal(409)
      await Promise.all([1, 2, 3, 4, 5, 6].map((cents) => bob.json('book', { account: 'b', cents })))
      await bob.xml('<request><book account="a" cents="-30"/></request>')
      await alice.json('general-lock', { id: 1, lock: false })
      await bob.json('general-lock', lock(1))
      // A lock that changes hands by expiry, and a right and a ticket that the copy knows nothing of.
      await alice.json('general-lock', lock(2, 1))
      await db.query(
        `INSERT INTO reprise_data.rights SELECT user_id, 'r_book' FROM reprise_data.logins WHERE login = 'bob'`,
      )
      await until(async () => (await carol.json('general-lock', lock(2))).json.status === 'ok')
      const { ticket } = (await bob.json('ticket-issue', { scope: 'book' })).json
      expect((await bob.json('guarded', { account: 'c', cents: 7 }, { headers: { ticket } })).status).to.equal(200)
      return stateOf(db)
    })

    const run = await site.cli(['replay', '--direct', journal, '--app', APP], {
      env: { DATABASE_URL: backup.url, AMQP_URL: '' },
    })
    expect(run.stderr).to.include('2 replayed, 0 refused, 0 unknown, 1 refused as recorded')
    expect(run.code).to.equal(0)
    await serving(backup, async (db) => {
      expect(await stateOf(db)).to.eql(expected)
      expect((await carol.json(...late)).headers).to.include({ status: 410, 'original-status': 409 })
      const newcomer = await connect({ amqpUrl: site.amqpUrl, queue: site.queue })
      expect(await newcomer.call('general-lock', lock(2)).finally(() => newcomer.close())).to.include({
        status: 'fail',
      })
    })
  })

  it("refuses a database that gave a journal's numbers away, but takes two logins of one user", async () => {
    await site.sql(`INSERT INTO reprise_data.logins VALUES ('ann', 1)`)
    const pool = await openPool(site.databaseUrl)
    const restore = (senders) => restoreSenders((work) => pool.transaction(work), new Map(Object.entries(senders)))
    try {
      expect((await failureOf(restore({ ann: 2 }))).message).to.include('is user 2 in the journal, but 1')
      expect((await failureOf(restore({ cy: 3, ben: 1 }))).message).to.include('has that number for "ann"')
      await restore({ ann2: 1, ann: 1 })
      expect(await site.sql('SELECT login FROM reprise_data.logins ORDER BY 1')).to.eql([
        { login: 'ann' },
        { login: 'ann2' },
      ])
    } finally {
      await pool.close()
    }
  })
})
