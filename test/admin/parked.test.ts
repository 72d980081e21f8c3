import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { discardParked, listParked, redriveParked } from '../../src/admin/parked.js'
import { previewParked } from '../../src/admin/preview.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { park, usePool } from './fixtures.js'

const HOUR = 3_600_000

describe('parked records', () => {
  const site = useSite()
  const pool = usePool(site)
  beforeEach(() => site.sql('TRUNCATE reprise_data.parked, reprise_data.waiting, reprise_data.outbox'))
  const ids = async (filter) => (await listParked(pool.sql, filter)).map(({ id }) => id)

  it('are filtered by operation, cause and age, and an empty filter matches nothing', async () => {
    const old = await park(pool.sql, { parked_at: new Date(Date.now() - 2 * HOUR) })
    const crash = await park(pool.sql, { cause: 'crash' })
    const other = await park(pool.sql, { operation: 'transfer' })
    expect(await ids({})).to.deep.equal([other, crash, old])
    expect(await ids({ cause: 'crash' })).to.deep.equal([crash])
    expect(await ids({ olderThanMs: HOUR })).to.deep.equal([old])
    expect(await ids({ newerThanMs: HOUR, operation: 'deposit' })).to.deep.equal([crash])
    expect(await discardParked(pool.sql, { operation: '' })).to.equal(0)
    expect(await discardParked(pool.sql, { ids: [] })).to.equal(0)
    expect(await discardParked(pool.sql, { ids: [old, other], operation: 'deposit' })).to.equal(1)
    expect(await ids({})).to.deep.equal([other, crash])
  })

  it('move once each, in order, when several operators redrive them at once', async () => {
    await site.sql(`INSERT INTO reprise_data.parked (kind, cause, detail, queue, properties, body)
      SELECT 'request', 'failed', '', 'unserved', '{}', n::text::bytea FROM generate_series(1, 1000) n`)
    const counts = await Promise.all([1, 2, 3].map(() => redriveParked(pool.sql, {})))
    expect(counts.reduce((sum, count) => sum + count)).to.equal(1000)
    const waiting = await pool.sql('SELECT body FROM reprise_data.waiting ORDER BY id')
    expect(waiting.map(({ body }) => Number(String(body)))).to.deep.equal(Array.from({ length: 1000 }, (_, n) => n + 1))
  })

  it('keep any header through a redrive, and replyTo only where the reply is still owed', async () => {
    const properties = { messageId: 'm', userId: 'alice', headers: { odd: 'a\0b\ud800"\\' } }
    for (const cause of ['crash', 'reply-refused']) {
      await park(pool.sql, { cause, properties: JSON.stringify({ ...properties, replyTo: 'back' }) })
    }
    await redriveParked(pool.sql, {})
    const waiting = await pool.sql('SELECT properties FROM reprise_data.waiting ORDER BY id')
    expect(waiting.map((row) => JSON.parse(row.properties))).to.deep.equal([
      properties,
      { ...properties, replyTo: 'back' },
    ])
  })

  it('are previewed in their own encoding, or in base64', async () => {
    const preview = async (body) => previewParked(pool.sql, await park(pool.sql, { body }))
    expect(await preview(Buffer.from('\ufeff<a>ž</a>', 'utf16le'))).to.include({ body: '<a>ž</a>', truncated: false })
    expect(await preview(Buffer.from([0x80, 0x81]))).to.include({ body: 'gIE=', bodyEncoding: 'base64' })
    expect(await preview(Buffer.from('€'.repeat(70_000)))).to.include({ truncated: true, bodyEncoding: 'text' })
  })

  it('cannot steer the terminal, and are not discarded without saying which', async () => {
    const evil = '\x1b[2J\u009b\u202e'
    const body = Buffer.from(`body${evil}`)
    const id = await park(pool.sql, { operation: evil, detail: evil, properties: JSON.stringify({ type: evil }), body })
    for (const args of [['list'], ['show', String(id)]]) {
      const { stdout } = await site.cli(['parked', ...args])
      expect(stdout).to.include('\\u001b[2J\\u009b\\u202e')
      for (const character of '\x1b\u009b\u202e') expect(stdout).not.to.include(character)
    }
    expect((await site.cli(['parked', 'show', String(id), '--body'])).stdout).to.equal(String(body))
    expect((await site.cli(['parked', 'discard'])).stderr).to.include('--all')
    expect((await site.cli(['parked', 'discard', String(id), '999999'])).stdout).to.match(
      /^Discarded 1\..* 1 matched nothing/,
    )
  })

  it('run after a redrive as their sender, with a fresh budget, and once', async () => {
    const runs = []
    const flaky = handler({
      run(_, { request }) {
        if (runs.push(request.login) < 4) throw new Error('Not yet')
        return {}
      },
    })
    await site.serve({ handlers: { flaky }, oneWayAttempts: 2 })
    const alice = await site.caller('alice')
    await alice.sendJson('flaky', {}, { messageId: 'again' })
    await until(async () => (await ids({})).length)
    const [record] = JSON.parse((await site.cli(['parked', 'list', '--json', '--cause', 'failed'])).stdout)
    expect(record).to.include({ operation: 'flaky', requestId: 'again', login: 'alice' })

    expect((await site.cli(['parked', 'redrive', '--operation', 'flaky'])).stdout).to.equal('Redrove 1.\n')
    expect(await redriveParked(pool.sql, { ids: [record.id] })).to.equal(0)
    await until(async () => (await pool.sql(`SELECT FROM reprise_data.replies WHERE request_id = 'again'`)).length)
    expect((await alice.json('flaky', {}, { messageId: 'again' })).headers.replayed).to.equal(true)
    expect(runs).to.deep.equal(['alice', 'alice', 'alice', 'alice'])
  })

  it('leave through the outbox after a redrive, under the same message id', async () => {
    const target = site.newQueue()
    const seen = []
    const announce = handler({ run: (_, { publish }) => publish('', target, { n: 1 }, { type: 'hear' }) })
    const hear = handler({ run: (input, { request }) => void seen.push([request.id, input]) })
    await site.serve({ handlers: { announce } })
    await (await site.caller('alice')).json('announce', {})
    const [id] = await until(async () => (await ids({ cause: 'unroutable' })).length > 0 && ids({}))
    const { properties } = await previewParked(pool.sql, id)

    await site.serve({ handlers: { hear }, queues: [target] })
    await redriveParked(pool.sql, { ids: [id] })
    await until(() => seen.length)
    expect(seen).to.deep.equal([[properties.messageId, { n: 1 }]])
  })
})
