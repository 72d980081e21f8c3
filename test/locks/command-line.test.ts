import { expect } from 'chai'
import { useSite } from '../support/site.js'
import { numberedCallers, race } from './wire.js'

describe('locks through the command line', () => {
  const site = useSite()
  let alice, bob

  beforeEach(async () => {
    await site.sql('DELETE FROM reprise_data.locks')
    ;({ alice, bob } = await numberedCallers(site, 'alice', 'bob'))
  })

  it('grants a free lock to one of two users who ask two workers at once', async () => {
    const take = (caller) => (properties) => caller.json('general-lock', { id: 7, lock: true }, properties)
    const blocker = `INSERT INTO reprise_data.locks (id, doc_type) VALUES (7, '')`
    const replies = await race(site, blocker, [take(alice), take(bob)])
    const statuses = replies.map(({ json }) => json.status)
    expect(statuses).to.have.members(['ok', 'fail'])
    expect((await bob.json('general-lock', { id: 7 })).json.userid).to.equal(String(statuses.indexOf('ok') + 1))
  })

  it("words a lock's end as the worker's settings say", async () => {
    await site.sql(`INSERT INTO reprise_data.locks VALUES (7, 1, 1, '2090-06-30T22:30:05Z', '', '')`)
    const env = { REPRISE_TIME_ZONE: 'Europe/Prague', REPRISE_DATE_PATTERN: 'DD.MM.YYYY', REPRISE_TIME_PATTERN: 'H:MM' }
    await site.spawnWorker({ env })
    expect((await bob.json('general-lock', { id: 7 })).json).to.include({ untildate: '01.07.2090', untiltime: '0:30' })
  })

  it('lists the locks that are held', async () => {
    await site.sql(
      `INSERT INTO reprise_data.locks (id, doc_type, user_id, holder, fence, expires_at) VALUES
       (10, 'a', 1, 'job', 5, '2090-01-01T00:00:00Z'), (9, $1, 2, '', 6, NULL), (9, 'a', 1, '', 7, NULL),
       (1, 'expired', 1, '', 8, now()), (2, 'freed', NULL, NULL, NULL, now())`,
      ['\u001b[2J'],
    )
    const list = (...args) => site.cli(['locks', 'list', ...args])
    const [table, byUser, byKey, bad] = await Promise.all([
      list(),
      list('--json', '--user', 'alice'),
      list('--json', '--id', '09', '--doc-type', 'a', '--user', '1', '--limit', '5'),
      list('--id', 'x'),
    ])
    expect(table.stdout)
      .to.include('bob')
      .and.not.include('\u001b[2J')
      .and.not.match(/expired|freed/)
    const alices = { docType: 'a', user: 1, login: 'alice' }
    const nine = { ...alices, id: '9', holder: '', fence: '7', expiresAt: null }
    const ten = { ...alices, id: '10', holder: 'job', fence: '5', expiresAt: '2090-01-01T00:00:00.000Z' }
    expect(JSON.parse(byUser.stdout)).to.eql([nine, ten])
    expect(JSON.parse(byKey.stdout)).to.eql([nine])
    expect(bad.code).to.equal(1)
    expect(bad.stderr).to.include('id must be')
  })
})
