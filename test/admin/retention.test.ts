import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { ownPurges } from '../../src/worker/retention.js'
import { startRetention } from '../../src/worker/retention.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { keepingLogger, usePool } from './fixtures.js'

const DAY = 86_400_000

describe('retention', () => {
  const site = useSite()
  const pool = usePool(site)
  const running = []
  beforeEach(() => site.sql('TRUNCATE reprise_data.replies, reprise_data.outbox'))
  afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())))

  const start = (options) => {
    const logger = keepingLogger()
    running.push(startRetention({ sql: pool.sql, retentionMs: 7 * DAY, tasks: [], logger, ...options }))
    return logger
  }
  const store = (age, count = 1) =>
    site.sql(
      `INSERT INTO reprise_data.replies (request_id, operation, sender, user_id, status, fingerprint, headers, body, processed_at)
       SELECT $1::text || '/' || n, 'op', 1, 1, 200, 'f', '{}', 'body', now() - $1::interval FROM generate_series(1, $2) n`,
      [age, count],
    )
  const purgeOnce = async (periods) => {
    for (const task of ownPurges(periods)) await task(pool.sql, 100)
    const rows = await site.sql('SELECT request_id, body, headers FROM reprise_data.replies ORDER BY processed_at DESC')
    return rows.map(({ request_id, body, headers }) => `${request_id} ${body ?? headers ?? 'cleared'}`)
  }
  const kept = async () => (await pool.sql('SELECT count(body)::int AS n FROM reprise_data.replies'))[0].n

  it('clears old bodies, and keeps their keys for ever', async () => {
    for (const age of ['6 days', '8 days', '50 years']) await store(age)
    expect(await purgeOnce({ retentionMs: 7 * DAY })).to.deep.equal([
      '6 days/1 body',
      '8 days/1 cleared',
      '50 years/1 cleared',
    ])
  })

  it('deletes keys past the horizon, with a margin for clocks that differ', async () => {
    for (const age of ['30 days 10 minutes', '31 days']) await store(age)
    expect(await purgeOnce({ retentionMs: 7 * DAY, horizonMs: 30 * DAY })).to.deep.equal([
      '30 days 10 minutes/1 cleared',
    ])
  })

  it('lets a horizon shorten the retention', async () => {
    for (const age of ['1 hour', '2 days']) await store(age)
    expect(await purgeOnce({ retentionMs: 7 * DAY, horizonMs: DAY })).to.deep.equal(['1 hour/1 body'])
  })

  it('deletes old sent outbox messages, and never an unsent one', async () => {
    await site.sql(`INSERT INTO reprise_data.outbox (message_id, operation, exchange, routing_key, properties, body, created_at, sent_at)
      SELECT id, '', '', '', '{}', '', now() - interval '1 year', now() - age::interval
      FROM (VALUES ('old', '8 days'), ('recent', '6 days'), ('unsent', NULL)) given (id, age)`)
    await purgeOnce({ retentionMs: 7 * DAY })
    const left = await pool.sql('SELECT message_id FROM reprise_data.outbox')
    expect(left.map((row) => row.message_id)).to.have.members(['recent', 'unsent'])
  })

  it('works off a backlog from several workers, past a row that is locked', async () => {
    await store('8 days', 5000)
    await pool.transaction(async (sql) => {
      await sql('SELECT FROM reprise_data.replies LIMIT 1 FOR UPDATE')
      const loggers = [start(), start(), start()]
      await until(async () => (await kept()) === 1)
      expect(loggers.flatMap(({ warnings }) => warnings)).to.deep.equal([])
    })
  })

  it('logs a task that fails, and lets an endless one starve no other', async () => {
    let endless = 0
    let last = 0
    const tasks = [
      () => Promise.reject(new Error('Broken')),
      async (_, limit) => (endless++, limit),
      async () => (last++, 0),
    ]
    const { warnings } = start({ tasks, retentionMs: 1000 })
    await until(() => last >= 2 && endless > 2)
    expect(warnings[0]).to.include({ error: 'Broken' })
  })

  it('runs in a worker, whose callers then get 410 and no second run', async () => {
    let runs = 0
    await site.serve({ handlers: { count: handler({ run: () => ({ runs: ++runs }) }) }, retentionMs: 100 })
    const alice = await site.caller('alice')
    await alice.json('count', {}, { messageId: 'late' })
    await until(async () => (await kept()) === 0)
    const resent = await alice.json('count', {}, { messageId: 'late' })
    expect([resent.status, resent.headers['original-status'], runs]).to.deep.equal([410, 200, 1])
  })
})
