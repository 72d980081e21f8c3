import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { useSite } from '../support/site.js'

describe('users and rights', () => {
  const site = useSite()
  const whoami = (_, { request: { user, sender, login } }) => ({ user, sender, login })
  const handlers = {
    whoami: handler({ run: whoami as any }),
    guarded: handler({ rights: ['r_a', 'r_b'], run: whoami as any }),
    broken: handler({ run: () => Promise.reject(new Error('broken')) }),
  }
  const grant = (user, right) => site.sql('INSERT INTO reprise_data.rights VALUES ($1, $2)', [user, right])
  const actingFor = (user, messageId?) => ({ headers: { 'on-behalf-of': user }, ...(messageId && { messageId }) })
  let gateway
  before(async () => {
    await site.sql(`INSERT INTO reprise_data.logins (login, user_id) VALUES ('gateway', 1), ('carol', 3), ('dave', 3)`)
    await site.serve({ handlers })
    gateway = await site.caller('gateway')
  })
  beforeEach(() => site.sql('TRUNCATE reprise_data.rights'))

  it('gives a new login a number of its own, which outlasts a failed first request', async () => {
    const [alice, bob] = await Promise.all([site.caller('alice'), site.caller('bob')])
    expect((await alice.json('broken')).status).to.equal(500)
    const [{ user_id }] = await site.sql(`SELECT user_id FROM reprise_data.logins WHERE login = 'alice'`)
    const user = Number(user_id)
    expect(user).to.be.at.least(2_000_000_000)
    expect((await alice.json('whoami')).json).to.deep.equal({ user, sender: user, login: 'alice' })
    expect((await bob.json('whoami')).json.user).to.be.above(user)
  })

  it('takes two logins of one user for the same sender', async () => {
    const first = await (await site.caller('carol')).json('whoami', {}, { messageId: 'rotated' })
    const again = await (await site.caller('dave')).json('whoami', {}, { messageId: 'rotated' })
    expect([again.body, again.headers.replayed]).to.deep.equal([first.body, true])
  })

  it('takes requests without a userId for those of the default user, if one is named', async () => {
    const queue = site.newQueue()
    await site.serve({ handlers, queues: [queue], defaultUser: 'carol' })
    expect((await gateway.json('whoami', {}, { userId: undefined, queue })).json).to.include({ user: 3 })
    expect((await gateway.json('whoami', {}, { queue })).json).to.include({ user: 1 })
  })

  it('needs any one of the rights, sees a change at once, and stores the 403', async () => {
    const refused = await gateway.json('guarded', {}, { messageId: 'early' })
    expect([refused.status, refused.json.error.code]).to.deep.equal([403, 'forbidden'])
    await grant(1, 'r_b')
    expect((await gateway.json('guarded')).status).to.equal(200)
    expect((await gateway.json('guarded', {}, { messageId: 'early' })).headers).to.include({
      status: 403,
      replayed: true,
    })
    await site.sql('TRUNCATE reprise_data.rights')
    expect((await gateway.json('guarded')).status).to.equal(403)
  })

  it('lets a gateway act for a user, with the rights of that user alone', async () => {
    await Promise.all([grant(1, 'r_delegate'), grant(1, 'r_a'), grant(7, 'r_a')])
    for (const seven of [7, '7', Buffer.from('7')]) {
      expect((await gateway.json('guarded', {}, actingFor(seven))).json).to.include({ user: 7, sender: 1 })
    }
    expect((await gateway.json('guarded', {}, actingFor(8))).status).to.equal(403)
  })

  it('keeps one id apart for each user acted for', async () => {
    await grant(1, 'r_delegate')
    const ask = (user) => gateway.json('whoami', {}, { ...actingFor(user, 'shared'), correlationId: `for ${user}` })
    const replies = await Promise.all([7, 8].map(ask))
    expect(replies.map(({ json }) => json.user)).to.deep.equal([7, 8])
  })

  it('checks r_delegate before anything else, and does not store that 403', async () => {
    const statuses = async () => [
      (await gateway.json('whoami', {}, actingFor(7, 'd'))).status,
      (await gateway.json('nope', {}, actingFor(7))).status,
      (await gateway.xml('<broken', actingFor(7))).status,
      (await gateway.json('whoami', {}, actingFor('seven'))).status,
    ]
    expect(await statuses()).to.deep.equal([403, 403, 403, 403])
    await grant(1, 'r_delegate')
    expect(await statuses()).to.deep.equal([200, 404, 400, 400])
    await site.sql('TRUNCATE reprise_data.rights')
    expect(await statuses()).to.deep.equal([403, 403, 403, 403])
  })

  it('lets no gateway act for a login with an automatic number, or for what is no number', async () => {
    await grant(1, 'r_delegate')
    const statusFor = async (user) => (await gateway.json('whoami', {}, actingFor(user))).status
    expect(await Promise.all([2_000_000_000, -1, 1.5, '', true].map(statusFor))).to.deep.equal([
      403, 400, 400, 400, 400,
    ])
  })
})
