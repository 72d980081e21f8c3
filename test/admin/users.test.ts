import { expect } from 'chai'
import { addUser, grant, listUsers, revoke } from '../../src/admin/users.js'
import { handler } from '../../src/index.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { rejection, usePool } from './fixtures.js'

describe('users', () => {
  const site = useSite()
  const pool = usePool(site)
  beforeEach(() => site.sql('TRUNCATE reprise_data.logins, reprise_data.rights'))
  const refusal = async (promise) => (await rejection(promise)).message

  it('get a chosen number, or an automatic one, and adding again changes nothing', async () => {
    expect(await addUser(pool, 'ann', { id: 7 })).to.deep.equal({ user: 7, logins: ['ann'], rights: [], inUse: false })
    expect((await addUser(pool, 'ben', {})).user).to.be.at.least(2_000_000_000)
    const before = await listUsers(pool.sql)
    await addUser(pool, 'ann', { id: 7 })
    await addUser(pool, 'ann', {})
    await addUser(pool, 'ben', {})
    expect(await listUsers(pool.sql)).to.deep.equal(before)
  })

  it("cannot have another login's number, or one from the automatic range", async () => {
    await addUser(pool, 'ann', { id: 7 })
    expect(await refusal(addUser(pool, 'ben', { id: 7 }))).to.include('belongs to the login "ann"')
    expect(await refusal(addUser(pool, 'ben', { id: 2_000_000_000 }))).to.include('1999999999')
    expect(await refusal(addUser(pool, 'ben', { sameAs: 'typo' }))).to.include('no login "typo"')
    expect(await refusal(addUser(pool, '', {}))).to.include('empty')
    expect(await listUsers(pool.sql)).to.have.length(1)
  })

  it('give a number to only one of several logins that ask at once', async () => {
    const tries = await Promise.allSettled(['a', 'b', 'c', 'd'].map((login) => addUser(pool, login, { id: 9 })))
    expect(tries.filter(({ status }) => status === 'fulfilled')).to.have.length(1)
  })

  it('keep what was granted to a login before it got its number', async () => {
    await grant(pool, 'ann', 'r_admin')
    await addUser(pool, 'ann', { id: 7 })
    expect(await listUsers(pool.sql)).to.deep.equal([{ user: 7, logins: ['ann'], rights: ['r_admin'], inUse: false }])
  })

  it("leave a chosen number's rights with that number", async () => {
    await grant(pool, 7, 'r_admin')
    await addUser(pool, 'ann', { id: 7 })
    expect((await addUser(pool, 'ann', { id: 8 })).rights).to.deep.equal([])
    expect((await listUsers(pool.sql, 7))[0].rights).to.deep.equal(['r_admin'])
  })

  it('cannot be granted a right under a number that a stranger may get', async () => {
    expect(await refusal(grant(pool, 2_000_000_999, 'r_admin'))).to.include('Grant to the login')
    expect(await revoke(pool, 'unseen', 'r_admin')).to.equal(false)
    expect(await listUsers(pool.sql)).to.deep.equal([])
  })

  it('are not guessed at when digits are both a number and a login', async () => {
    await addUser(pool, '42', { id: 7 })
    const guess = await site.cli(['user', 'grant', '42', 'r_admin'])
    expect(guess).to.include({ code: 1 })
    expect(guess.stderr).to.include('--as login')
    await site.cli(['user', 'grant', '42', 'r_admin', '--as', 'login'])
    const listed = JSON.parse((await site.cli(['user', 'list', '--json'])).stdout)
    expect(listed).to.deep.equal([{ user: 7, logins: ['42'], rights: ['r_admin'], inUse: false }])
  })

  it('reach a running worker: numbers, rights and rotated logins', async () => {
    const whoami = handler({ rights: ['r_ask'], run: (_, { request }) => ({ user: request.user }) })
    await site.serve({ handlers: { whoami } })
    expect(await site.cli(['user', 'add', 'alice', '--id', '7'])).to.include({ code: 0 })
    const [alice, bob] = [await site.caller('alice'), await site.caller('bob')]
    expect((await alice.json('whoami', {})).status).to.equal(403)

    await grant(pool, 'alice', 'r_ask')
    expect((await alice.json('whoami', {}, { messageId: 'first' })).json).to.deep.equal({ user: 7 })
    expect(await refusal(addUser(pool, 'alice', { id: 8 }))).to.include('is in use')

    await addUser(pool, 'bob', { sameAs: 'alice' })
    expect((await bob.json('whoami', {}, { messageId: 'first' })).headers.replayed).to.equal(true)

    expect((await site.cli(['user', 'revoke', '7', 'r_ask'])).stdout).to.include('Revoked')
    await until(async () => (await bob.json('whoami', {})).status === 403)
  })
})
