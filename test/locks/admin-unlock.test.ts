import { expect } from 'chai'
import { ForcedUnlockEntity, LockEntity, lockHandlers } from '../../handlers/locks/index.js'
import { createDataSource } from '../../src/index.js'
import { useSite } from '../support/site.js'
import { expectReply, formats, numberedCallers } from './wire.js'

describe('admin-unlock', () => {
  const site = useSite()
  const key = { id: '7', 'doc-type': 'invoice' }
  let alice, admin, carol, dataSource

  before(async () => {
    await site.sql(`INSERT INTO reprise_data.rights VALUES (2, 'r_admin'), (3, 'r_unlock')`)
    dataSource = await createDataSource({
      url: site.databaseUrl,
      entities: [LockEntity, ForcedUnlockEntity],
    }).initialize()
  })
  after(() => dataSource.destroy())
  beforeEach(async () => {
    await site.sql('TRUNCATE reprise_data.locks, reprise_data.forced_unlocks')
    ;({ alice, admin, carol } = await numberedCallers(site, 'alice', 'admin', 'carol'))
    await site.serve({ handlers: lockHandlers() })
  })

  for (const [format, ask] of Object.entries(formats)) {
    it(`frees anyone's lock with either right, and records it, in ${format}`, async () => {
      for (const caller of [admin, carol]) {
        await ask(alice, 'general-lock', { ...key, lock: true, holder: 'job' })
        expectReply(await ask(caller, 'admin-unlock', key), 200, { ...key, userid: '1', status: 'ok' })
        expectReply(await ask(caller, 'admin-unlock', key), 200, { ...key, status: 'ok', descr: 'Zaznam neexistuje' })
      }
      const recorded = await dataSource.manager.find(ForcedUnlockEntity, { order: { id: 'ASC' } })
      expect(recorded.map(({ freedBy }) => freedBy)).to.eql(['2', '3'])
      expect(recorded[0]).to.include({ lockId: '7', docType: 'invoice', formerUserId: '1' })
      expect(recorded[0].freedAt.getTime()).to.be.closeTo(Date.now(), 20_000)
    })

    it(`refuses a user without a right, and a bad id, in ${format}`, async () => {
      await ask(carol, 'general-lock', { ...key, lock: true })
      expect(await ask(alice, 'admin-unlock', key)).to.include({ status: 403, code: 'forbidden' })
      expectReply(await ask(admin, 'admin-unlock', { id: 'x' }), 400, { type: 'error', descr: 'Nerozpoznane id.' })
      expect(await dataSource.manager.findOneBy(LockEntity, { id: '7' })).to.include({ userId: '3', expiresAt: null })
    })
  }

  it("keeps a lock's requests in arrival order across both operations", async () => {
    const rounds = Array.from({ length: 20 }, () => [
      admin.json('general-lock', { ...key, lock: true }),
      admin.json('admin-unlock', key),
    ])
    for (const { json } of await Promise.all(rounds.flat())) expect(json).to.not.have.property('descr')
  })
})
