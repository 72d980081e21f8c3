import { expect } from 'chai'
import { createDataSource, handler } from 'reprise-mq'
import { lockHandlers } from 'reprise-mq/locks'
import { checkRunMany, testApp } from 'reprise-mq/testing'
import { Account } from '../../examples/bank/schema.js'
import { failureOf } from '../client/scripted.js'

const handlers = { headers: handler({ run: (_, { request }) => request.headers }) }

describe("the test kit's options", () => {
  const opened = []
  afterEach(() => Promise.all(opened.splice(0).map((app) => app.close())))
  const open = (options) => testApp(options).then((app) => (opened.push(app), app))
  const refused = async (promise, words) => {
    const error = await failureOf(promise)
    expect(error).to.be.instanceOf(TypeError)
    expect(error.message).to.include(words)
  }

  it('must be known', async () => {
    await refused(open({ handlers, entities: [Account] }), 'testApp(): there is no option "entities"')
    await refused(open(handlers), '"handlers" is required')
    await refused(open({ handlers, horizonMs: '1d' }), 'horizonMs must be')
    const locks = { handlers: lockHandlers() }
    const check = { operation: 'general-lock', requests: [1, 2].map((id) => ({ input: { id } })) }
    await refused(checkRunMany({ ...locks, step: [] }, check), 'no option "step"')
    await refused(checkRunMany(locks, { ...check, ignored: ['fence'] }), 'no option "ignored"')
    await refused(checkRunMany(locks, { ...check, ignore: 'fence' }), 'ignore must be')
  })

  it('may be those of serve', async () => {
    const served = await open({ handlers, amqpUrl: 'unused', queues: ['q'], httpPort: 0, maxBodyBytes: 5 })
    expect((await served.request('headers', { too: 'long' })).status).to.equal(413)
  })

  it('may have a promise of the DataSource, as an app may export', async () => {
    const app = await open({ handlers, dataSource: Promise.resolve(createDataSource({ entities: [Account] })) })
    expect(await app.db.count(Account)).to.equal(0)
  })

  it("are checked on each call, which has the client's headers", async () => {
    const app = await open({ handlers })
    await refused(app.call('headers', {}, { userId: 7 }), 'no option "userId"')
    await refused(app.callXml('<request/>', { user: 'alice' }), 'user must be')
    await refused(app.request('headers', {}, { onBehalfOf: '7' }), 'onBehalfOf must be')
    await refused(app.request('headers', {}, { headers: { at: new Date() } }), 'header "at"')
    expect(await app.call('headers', {}, { headers: { tenant: 'x' } })).to.have.keys('tenant', 'sent-at')
  })
})
