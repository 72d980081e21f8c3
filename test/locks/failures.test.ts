import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { createDataSource } from '../../src/index.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { expectReply, formats, numberedCallers } from './wire.js'

describe('lock operations when the database fails', () => {
  const site = useSite()
  const key = { id: '13', 'doc-type': 'invoice' }
  const failed = { status: 'fail', descr: 'Doslo k databazove chybe' }

  function expectTypeError(reply, status, code) {
    const error = { code, descr: reply.fields?.error?.descr }
    expectReply(reply, status, { type: 'error', descr: 'Pri provadeni doslo k chybe', error })
    expect(error.descr).to.be.a('string').and.not.include('unlucky')
  }

  before(async () => {
    await site.sql(`INSERT INTO reprise_data.rights VALUES (1, 'r_admin')`)
    await site.sql('ALTER TABLE reprise_data.locks ADD CONSTRAINT unlucky CHECK (id <> 13)')
  })

  for (const [format, ask] of Object.entries(formats)) {
    it(`words an SQL failure, which spares the requests beside it, in ${format}`, async () => {
      const { admin } = await numberedCallers(site, 'admin')
      await site.serve({ handlers: lockHandlers() })
      const [lock, other, unlock, test, forced] = await Promise.all([
        ask(admin, 'general-lock', { ...key, lock: true }),
        ask(admin, 'general-lock', { id: 14, 'doc-type': format, lock: true }),
        ask(admin, 'general-lock', { ...key, lock: false }),
        ask(admin, 'general-lock', key),
        ask(admin, 'admin-unlock', key),
      ])
      expectReply(lock, 500, { ...key, lock: 'true', ...failed })
      expectReply(other, 200, { id: '14', 'doc-type': format, lock: 'true', status: 'ok' })
      expectReply(unlock, 500, { ...key, lock: 'false', ...failed })
      expectTypeError(test, 500, 'internal')
      expectReply(forced, 500, { ...key, ...failed })
    })
  }

  it('words a database out of reach, and answers a bad id without it', async () => {
    const { admin } = await numberedCallers(site, 'admin')
    const proxy = await TcpProxy.start(site.databaseUrl)
    const dataSource = createDataSource({ url: proxy.url })
    const worker = await site.serve({ dataSource, handlers: lockHandlers(), unavailableAfterMs: 200 })
    try {
      proxy.refuse()
      const cases = Object.values(formats).flatMap((ask) =>
        ['general-lock', 'admin-unlock'].map(async (operation) => {
          expectReply(await ask(admin, operation, { id: 'x' }), 400, { type: 'error', descr: 'Nerozpoznane id.' })
          expectTypeError(await ask(admin, operation, { id: 1, lock: true }), 503, 'unavailable')
        }),
      )
      await Promise.all(cases)
    } finally {
      proxy.restore()
      await worker.stop()
      await dataSource.destroy()
      await proxy.close()
    }
  })
})
