import { expect } from 'chai'
import * as fc from 'fast-check'
import { forceUnlock, listLocks, lockHandlers, purgeLocks } from '../../handlers/locks/index.js'
import { until } from '../support/until.js'
import { rowsRead, useDirect, waiters } from './direct.js'

describe('locks in groups', () => {
  const db = useDirect()
  const { 'general-lock': general, 'admin-unlock': admin } = lockHandlers()
  const pass = (seconds) =>
    db.sql(`UPDATE reprise_data.locks SET expires_at = expires_at - $1 * interval '1s'`, [seconds])
  const ids = async () =>
    (await db.sql('SELECT id::text FROM reprise_data.locks ORDER BY locks.id')).map(({ id }) => id)
  beforeEach(() => db.sql('DELETE FROM reprise_data.locks'))

  /** The rules, one request at a time. Of a fence, it says only whether it is new or the same. */
  function model() {
    const locks = new Map()
    let now = 0
    const answer = ({ user, id, 'doc-type': docType, lock, holder, timeout }, forced) => {
      const key = JSON.stringify([id, docType])
      if (locks.get(key)?.end <= now) locks.delete(key)
      const held = locks.get(key)
      const ok = { id, 'doc-type': docType, status: 'ok' }
      if (forced) {
        return locks.delete(key) ? { ...ok, userid: `${held.user}` } : { ...ok, descr: 'Zaznam neexistuje' }
      }
      if (lock === 'test' && !held) return { ...ok, lock: 'False' }
      if (lock === 'test')
        return { ...ok, lock: 'True', userid: `${held.user}`, ...(held.end < Infinity && { timed: true }) }
      if (held && (held.user !== user || held.holder !== holder)) {
        return { ...ok, lock, status: 'fail', descr: 'Zaznam zamcen jinym uzivatelem' }
      }
      if (lock === 'false') return locks.delete(key) ? { ...ok, lock } : { ...ok, lock, descr: 'Zaznam neexistuje' }
      locks.set(key, { user, holder, end: timeout ? now + timeout : Infinity })
      return held ? { ...ok, lock, descr: 'Zaznam byl aktualizovan', fence: 'same' } : { ...ok, lock, fence: 'new' }
    }
    return { answer, pass: (seconds) => (now += seconds) }
  }

  it('answers random histories, grouped at random, as a one-at-a-time model does', async () => {
    const request = fc.record({
      user: fc.constantFrom(1, 2_000_000_000),
      id: fc.constantFrom('1', '-9223372036854775808'),
      'doc-type': fc.constantFrom('', 'NULL', '"ž\\,} 😀'),
      lock: fc.constantFrom('true', 'true', 'false', 'test'),
      holder: fc.constantFrom('', '', 'a"b'),
      timeout: fc.constantFrom(0, 500, 1500),
    })
    const event = fc.record({
      kind: fc.constantFrom('general', 'general', 'general', 'admin'),
      group: fc.array(request, { minLength: 1, maxLength: 20, size: 'max' }),
      seconds: fc.constantFrom(0, 0, 1000),
      purge: fc.boolean(),
    })
    const history = fc.asyncProperty(fc.array(event, { maxLength: 12, size: 'max' }), async (events) => {
      await db.sql('DELETE FROM reprise_data.locks')
      const expected = model()
      const fences = new Map()
      const abstracted = ({ fence, untildate, untiltime, ...reply }) => {
        if (untildate && untiltime) reply.timed = true
        if (fence === undefined) return reply
        const key = JSON.stringify([reply.id, reply['doc-type']])
        const rise = Number(fence) - (fences.get(key) ?? 0)
        fences.set(key, Number(fence))
        return { ...reply, fence: rise > 0 ? 'new' : rise === 0 ? 'same' : 'lower' }
      }
      for (const { kind, group, seconds, purge } of events) {
        const replies = await db.run(kind === 'admin' ? admin : general, group)
        expect(replies.map(abstracted)).to.eql(group.map((each) => expected.answer(each, kind === 'admin')))
        expected.pass(seconds)
        await pass(seconds)
        if (purge) await purgeLocks(db.sql, 2)
      }
    })
    await fc.assert(history, { seed: 7, numRuns: 80 })
  })

  it('does not deadlock over groups with the same keys in opposite orders, and grants each lock once', async () => {
    const keys = Array.from({ length: 200 }, (_, n) => ({ id: n % 50, 'doc-type': 'aBcD'[Math.floor(n / 50)] }))
    const groups = [1, 2, 3, 4].map((user) =>
      (user % 2 ? keys : keys.toReversed()).map((key) => ({ ...key, user, lock: true })),
    )
    const replies = await Promise.all(groups.map((group) => db.run(general, group)))
    expect(replies.flat().filter(({ status }) => status === 'ok')).to.have.length(200)
  })

  it('reads the time and the fence only after waiting, also for the keys that it did not wait for', async () => {
    const first = await db.begin()
    await db.runIn(first, general, [{ user: 1, id: 2, lock: true, timeout: 0.1 }])
    const second = db.run(
      general,
      [1, 2, 3].map((id) => ({ user: 2, id, lock: true, timeout: 60 })),
    )
    await until(() => waiters(db.sql))
    // Meanwhile lock 3 is taken, freed and purged.
    const [{ fence }] = await db.run(
      general,
      [true, false].map((lock) => ({ user: 1, id: 3, lock })),
    )
    await pass(61)
    expect(await purgeLocks(db.sql, 10)).to.equal(1)
    const [{ waited }] = await first.sql(
      `SELECT (date_part('epoch', clock_timestamp()) * 1000)::text AS waited FROM pg_sleep(0.1)`,
    )
    await first.commit()

    for (const reply of await second) expect(Number(reply.fence)).to.be.above(Number(fence))
    const locks = await listLocks(db.sql, { user: 2 })
    expect(locks).to.have.length(3)
    for (const { expiresAt } of locks) expect(Date.parse(expiresAt)).to.be.at.least(Math.floor(waited) + 60_000)
  })

  it("lets locks expire by the recorded times in a journal's replay", async () => {
    const take = (user, second) => ({
      user,
      id: 1,
      lock: true,
      timeout: 2,
      recordedAt: `2020-01-01T00:00:0${second}.000000Z`,
    })
    const replies = [...(await db.run(general, [take(1, 0)])), ...(await db.run(general, [take(2, 1), take(2, 2)]))]
    expect(replies.map(({ status }) => status)).to.eql(['ok', 'fail', 'ok'])
    expect(await listLocks(db.sql)).to.eql([])
  })

  it('purges in batches what has been free for a minute, and skips rows in use', async () => {
    const take = (id, timeout) => ({ user: 1, id, lock: true, timeout })
    await db.run(general, [take(1, 0), take(2, 1000), take(3, 100), take(4, 1), take(5, 1), take(6, 0), take(7, 1)])
    await db.run(general, [
      { user: 1, id: 6, lock: false },
      { user: 1, id: 8 },
    ])
    expect(await purgeLocks(db.sql, 10)).to.equal(0)
    await pass(120)
    const busy = await db.begin()
    await busy.sql('SELECT FROM reprise_data.locks WHERE id = 7 FOR UPDATE')
    expect([await purgeLocks(db.sql, 3), await purgeLocks(db.sql, 3)]).to.eql([3, 1])
    await busy.commit()
    expect(await ids()).to.eql(['1', '2', '3', '7'])
  })

  it('reads no more rows for having been prepared on an empty table', async () => {
    await db.sql('VACUUM ANALYZE reprise_data.locks')
    const transaction = await db.begin()
    const cycle = async (id) => {
      for (const lock of [true, true, false]) await db.runIn(transaction, general, [{ user: 1, id, lock }])
    }
    for (let id = 0; id < 8; id++) await cycle(id)
    await transaction.sql(`INSERT INTO reprise_data.locks (id, doc_type) SELECT generate_series(100, 5000), ''`)
    const before = await rowsRead(transaction.sql)
    await cycle(50)
    const read = (await rowsRead(transaction.sql)) - before
    await transaction.rollback()
    expect(read).to.be.within(1, 50)
  })

  it('lets a tool free a lock, unless it has been newly acquired since it was listed', async () => {
    await db.run(general, [{ user: 1, id: 9, lock: true }])
    const [stale] = await listLocks(db.sql)
    await db.run(general, [
      { user: 1, id: 9, lock: false },
      { user: 2, id: 9, lock: true },
    ])
    expect(await forceUnlock(db.sql, { ...stale, by: 'console' })).to.equal(undefined)
    expect(await forceUnlock(db.sql, { ...(await listLocks(db.sql))[0], by: 'console' })).to.equal(2)
    expect(await forceUnlock(db.sql, { id: 9, by: 'console' })).to.equal(undefined)
    expect(await listLocks(db.sql)).to.eql([])
    const recorded = await db.sql(
      'SELECT former_user_id::text, freed_by FROM reprise_data.forced_unlocks WHERE lock_id = 9',
    )
    expect(recorded).to.eql([{ former_user_id: '2', freed_by: 'console' }])
  })
})
