import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { gate, write } from '../support/ledger.js'
import { FORMS, hold, named, statuses, useApps } from './support.js'

const NOTES = 'abcdefg'.split('')
const withCulprit = named(...NOTES.toSpliced(4, 0, 'culprit'))
const ONLY_CULPRIT = [200, 200, 200, 200, 500, 200, 200, 200]

describe('a group with a culprit', () => {
  const { site, notes, open } = useApps()
  before(() =>
    site.sql(`
      CREATE TABLE counters (id text PRIMARY KEY, n int NOT NULL DEFAULT 0);
      CREATE TABLE links (counter text REFERENCES counters DEFERRABLE INITIALLY DEFERRED)`),
  )
  beforeEach(() => site.sql(`TRUNCATE counters, links; INSERT INTO counters (id) VALUES ('x'), ('y')`))

  /** Every request writes its note, and then the culprit does `wrong`. */
  const doing = (wrong) => async (input, context) => {
    await write(context.db, input.note)
    if (input.note === 'culprit') await wrong(context)
  }

  for (const form of ['shareTransaction', 'runMany']) {
    const WRONGS = {
      throws: () => Promise.reject(new Error('No')),
      'fails at COMMIT': ({ db }) => db.query(`INSERT INTO links VALUES ('nowhere')`),
      'fails in a statement that is sent for later': ({ sql }) => sql.later('SELECT 1/0'),
      'never returns': () => new Promise(() => {}),
    }
    for (const [what, wrong] of Object.entries(WRONGS)) {
      it(`${form}: fails only the request that ${what}`, async () => {
        const timeoutMs = what === 'never returns' ? 1000 : undefined
        const app = await open({ note: FORMS[form](doing(wrong), { timeoutMs }) })
        expect(statuses(await app.all('note', withCulprit))).to.eql(ONLY_CULPRIT)
        expect(await notes()).to.have.members(NOTES)
      })
    }

    it(`${form}: answers the others while one request waits for a lock`, async () => {
      const release = await hold(site, `SELECT FROM counters WHERE id = 'x' FOR UPDATE`)
      const app = await open({ note: FORMS[form](doing(({ db }) => db.query(`UPDATE counters SET n = n + 1`))) })
      const calls = withCulprit.map((input) => app.call('note', input))
      await Promise.all(calls.toSpliced(4, 1))
      expect(await notes()).to.have.members(NOTES)
      await release()
      await calls[4]
      expect(await site.sql('SELECT n FROM counters')).to.eql([{ n: 1 }, { n: 1 }])
    })
  }

  it('runMany: fails only the request whose result is missing', async () => {
    const note = handler({
      async runMany(requests: any, { db }) {
        for (const { input } of requests) await write(db, input.note)
        return requests.filter(({ input }) => input.note !== 'culprit').map(({ input }) => input.note)
      },
    })
    const replies = await (await open({ note })).all('note', withCulprit)
    expect(statuses(replies)).to.eql(ONLY_CULPRIT)
    expect(replies.toSpliced(4, 1).map((reply) => reply.fields())).to.eql(NOTES)
    expect(await notes()).to.have.members(NOTES)
  })

  it('lets two shared transactions take the same rows in opposite orders', async () => {
    // Each worker's first request holds its row until the other's has one too, so their second requests must meet.
    const holding = { x: gate(), y: gate() }
    const transactions = new Set()
    const followersWait = new Set()
    const add = FORMS.shareTransaction(async (id, { db }) => {
      const [{ xid, wait }] = await db.query(`SELECT txid_current() AS xid, current_setting('lock_timeout') AS wait`)
      if (transactions.has(xid)) followersWait.add(wait)
      transactions.add(xid)
      await db.query('UPDATE counters SET n = n + 1 WHERE id = $1', [id])
      holding[id].open()
      await Promise.all([holding.x, holding.y])
    })
    const [one, other] = [await open({ add }), await open({ add })]
    const replies = await Promise.all([
      one.all('add', 'xy'.repeat(10).split('')),
      other.all('add', 'yx'.repeat(10).split('')),
    ])
    expect(statuses(replies.flat())).to.eql(Array(40).fill(200))
    expect(await site.sql('SELECT n FROM counters')).to.eql([{ n: 20 }, { n: 20 }])
    expect([...followersWait], 'too short for a deadlock to hold anyone up').to.eql(['3ms'])
  })
})
