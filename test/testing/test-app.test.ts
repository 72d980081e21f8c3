import { expect } from 'chai'
import pg from 'pg'
import { handler } from 'reprise-mq'
import { OutcomeUnknownError, RefusedError, testApp } from 'reprise-mq/testing'
import { DataSource } from 'typeorm'
import { handlers } from '../../examples/bank/handlers.js'
import { Account, schema } from '../../examples/bank/schema.js'
import { errorOf } from '../handlers/support.js'
import { servers } from '../support/servers.js'

const whoAmI = handler({ rights: ['r_ask'], run: (_, { request }) => [request.sender, request.user] })
const boom = new Error('Boom')
const broken = handler({ run: () => Promise.reject(boom) })
const bytes = handler({ run: (_, { publish }) => publish('raw', 'key', Buffer.from([0, 255])) })
const logger = { debug() {}, info() {}, warn() {}, error() {} }

describe('testApp', () => {
  let app
  before(async () => {
    app = await testApp({ handlers: { ...handlers, whoAmI, broken, bytes }, dataSource: schema, logger })
    for (const account of ['a', 'b']) await app.call('open', { account })
  })
  after(() => app.close())

  it('calls and resends, in JSON and XML', async () => {
    const json = await app.request('deposit', { account: 'a', cents: 5 })
    const xml = await app.callXml('<request><deposit account="a" cents="7"/></request>')
    for (const reply of [json, xml]) expect(await app.resend(reply)).to.include({ body: reply.body, replayed: true })
    expect(await app.call('deposit', { account: 'a', cents: 5 }, { id: json.id })).to.eql({ deposited: 5 })
    expect(await app.db.findOneBy(Account, { id: 'a' })).to.eql({ id: 'a', owner: 1, cents: 12 })
  })

  it('passes a ticket, and shows the outbox', async () => {
    await app.call('deposit', { account: 'b', cents: 3 })
    const { ticket } = await app.call('ticket-issue', { scope: 'transfer' })
    await app.call('transfer', { from: 'b', to: 'b', cents: 3 }, { ticket, id: 'rent' })
    await app.call('bytes', {})
    const [json, raw] = await app.outbox()
    const payload = { request: 'rent', from: 'b', to: 'b', cents: 3 }
    expect(json).to.deep.include({ exchange: '', routingKey: 'bank.events', type: 'transferred', payload })
    expect(raw.payload).to.eql(Buffer.from([0, 255]))
  })

  it('calls as a given user, with the rights that were granted', async () => {
    await app.grant(7, 'r_ask')
    await app.grant(8, 'r_delegate')
    expect(await errorOf(app.call('whoAmI', {}))).to.be.instanceOf(RefusedError)
    expect(await app.call('whoAmI', {}, { user: 7 })).to.eql([7, 7])
    expect(await app.call('whoAmI', {}, { user: 8, onBehalfOf: 7 })).to.eql([8, 7])
  })

  it('shows what a handler threw', async () => {
    const error = await errorOf(app.call('broken', {}))
    expect(error).to.be.instanceOf(OutcomeUnknownError)
    expect(error.cause).to.equal(boom)
  })

  it("takes a DataSource's entities but not its address, guards it, and drops the database", async () => {
    const url = servers().databaseUrl
    const real = new DataSource({ type: 'postgres', url, entities: [Account], extra: { connectionString: url } })
    const strays = handler({ run: () => real.query('SELECT 1') })
    const other = await testApp({ handlers: { strays }, dataSource: real, logger })
    const [{ name }] = await other.db.query('SELECT current_database() AS name')
    expect(name).to.match(/^reprise_scratch_/)
    expect(await other.db.count(Account)).to.equal(0)
    expect((await errorOf(other.call('strays', {}))).cause.message).to.include('used the DataSource')
    await other.close()

    const client = new pg.Client(url)
    await client.connect()
    const found = await client.query('SELECT FROM pg_database WHERE datname = $1', [name]).finally(() => client.end())
    expect([found.rowCount, real.isInitialized]).to.eql([0, false])
  })
})
