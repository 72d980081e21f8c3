import { expect } from 'chai'
import { handler, Refusal } from '../../src/index.js'
import { lookUp } from '../../src/admin/look-up.js'
import { findReplies } from '../../src/admin/replies.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { park, rejection, usePool } from './fixtures.js'

describe('pause, resume and the look-up of a request', () => {
  const site = useSite()
  const pool = usePool(site)
  const handlers = {
    pay: handler({
      run(_, { setHeader }) {
        setHeader('receipt', 'r1')
        return { paid: true }
      },
    }),
    refuse: handler({ run: () => Promise.reject(new Refusal('no', 'No')) }),
  }

  it('gives callers 503, replays, and holds one-way requests until the resume', async () => {
    await site.serve({ handlers })
    const alice = await site.caller('alice')
    await alice.json('pay', {}, { messageId: 'before' })
    expect(await site.cli(['pause', 'pay'])).to.include({ code: 0, stderr: '' })

    expect((await alice.json('pay', {})).status).to.equal(503)
    expect((await alice.json('pay', {}, { messageId: 'before' })).status).to.equal(200)
    const id = 'held "one" \\'
    await alice.sendJson('pay', {}, { messageId: id })
    const waiting = await until(async () => (await lookUp(pool.sql, id)).waiting[0])
    expect(waiting).to.include({ login: 'alice', pausedOperation: 'pay' })
    expect((await lookUp(pool.sql, 'held')).waiting).to.deep.equal([])
    expect((await alice.json('refuse', {})).json.error.code).to.equal('no')

    expect((await site.cli(['resume', 'pay'])).stdout).to.equal('Resumed pay.\n')
    expect(await until(async () => (await findReplies(pool.sql, id))[0])).to.include({ status: 200 })
  })

  it('warns of an operation that no worker serves', async () => {
    expect((await site.cli(['pause', 'pya'])).stderr).to.include('no running worker serves "pya"')
  })

  it('finds each use of an id, narrowed by operation and user', async () => {
    await site.serve({ handlers })
    const [alice, bob] = [await site.caller('alice'), await site.caller('bob')]
    const paid = await alice.json('pay', {}, { messageId: 'shared' })
    await bob.json('refuse', {}, { messageId: 'shared' })
    const found = (filter) => findReplies(pool.sql, 'shared', filter)

    const [first, second] = await found()
    expect(first).to.deep.include({ logins: ['alice'], status: 200, headers: { receipt: 'r1' }, body: '{"paid":true}' })
    expect(Date.parse(first.processedAt)).to.equal(Date.parse(paid.headers['processed-at']))
    expect(await found({ operation: 'refuse' })).to.deep.equal([second])
    expect(await found({ user: 'bob' })).to.deep.equal([second])
    expect(await found({ user: first.user })).to.deep.equal([first])
    expect(await found({ user: 'nobody' })).to.deep.equal([])

    const shown = await site.cli(['replies', 'show', 'shared'])
    expect(shown.code).to.equal(0)
    expect(shown.stdout).to.match(/^Committed\..*\{"paid":true\}\nRefused for good/s)
  })

  it('refuses a filter that it would not apply', async () => {
    for (const filter of [{ login: 'bob' }, { user: null }, { user: 1.5 }, { operation: ['pay'] }]) {
      expect(await rejection(findReplies(pool.sql, 'a', filter))).to.be.instanceOf(TypeError)
    }
    const names = { replyTable: 'replies', headerNames: { status: 'x-status' } }
    expect(await findReplies(pool.sql, 'unused', names)).to.deep.equal([])
  })

  it('does not guess whether digits are a number or a login', async () => {
    await site.sql(`INSERT INTO reprise_data.logins VALUES ('1001', 7)`)
    await site.sql(`INSERT INTO reprise_data.replies (request_id, operation, sender, user_id, processed_at, status, fingerprint)
      VALUES ('digits', 'pay', 7, 7, now(), 200, '')`)
    const show = (...flags) => site.cli(['replies', 'show', 'digits', '--user', '1001', ...flags])
    expect((await show()).stderr).to.include('--as login or --as number')
    expect((await show('--as', 'login')).stdout).to.include('Committed')
  })

  it('tells of a parked request, with exit code 1', async () => {
    const id = await park(pool.sql, { request_id: 'stuck' })
    const shown = await site.cli(['replies', 'show', 'stuck'])
    expect(shown.code).to.equal(1)
    expect(shown.stdout).to.include(`reprise parked show ${id}`)
  })
})
