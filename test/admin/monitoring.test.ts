import { EventEmitter } from 'node:events'
import { expect } from 'chai'
import { handler, Refusal } from '../../src/index.js'
import { readActivity, summarize } from '../../src/monitoring/activity.js'
import { startMonitoring } from '../../src/monitoring/index.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { keepingLogger, park, rejection, usePool } from './fixtures.js'

const get = (port, path) => fetch(`http://127.0.0.1:${port}${path}`)
const scrape = async (port) => {
  const lines = (await (await get(port, '/metrics')).text()).split('\n').filter((line) => /^[^#]/.test(line))
  // The order of labels means nothing.
  const leLast = (line) => line.replace(/\{(le="[^"]*"),(.*)\}/, '{$2,$1}')
  return Object.fromEntries(
    lines.map((line) => /^(.*) (\S+)$/.exec(leLast(line))).map(([, name, value]) => [name, Number(value)]),
  )
}
const sum = (values) => values.reduce((total, value) => total + value, 0)

describe('monitoring', () => {
  const site = useSite()
  const pool = usePool(site)
  const running = []
  beforeEach(() => site.sql('TRUNCATE reprise_data.worker_samples, reprise_data.parked, reprise_data.outbox'))
  afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())))

  const monitor = async (options) => {
    const events = new EventEmitter()
    const sources = { sql: pool.sql, queues: ['q'], isReady: () => true, queueDepth: async () => 5 }
    const rest = { events, operations: ['pay'], httpPort: 0, httpHost: '127.0.0.1', logger: keepingLogger() }
    const monitoring = await startMonitoring({ ...sources, ...rest, ...options })
    running.push(monitoring)
    const answer = (durationMs) =>
      events.emit('answered', { operation: 'pay', status: 200, replayed: false, durationMs })
    return { ...monitoring, answer }
  }

  it("counts a worker's requests by outcome, under no label that a caller made up", async () => {
    const pay = handler({
      run({ throws }) {
        if (throws) throw throws === 'refusal' ? new Refusal('no', 'No') : new Error('Broken')
        return {}
      },
    })
    const { httpPort } = await site.serve({ handlers: { pay }, httpPort: 0 })
    const before = await scrape(httpPort)
    const alice = await site.caller('alice')
    for (const _ of [1, 2]) await alice.json('pay', {}, { messageId: 'twice' })
    for (const throws of ['refusal', 'error']) await alice.json('pay', { throws })
    await alice.json('made-up', {})

    const after = await scrape(httpPort)
    for (const outcome of ['ok', 'replayed', 'refused', 'failed']) {
      expect(after[`reprise_requests_total{operation="pay",outcome="${outcome}"}`], outcome).to.equal(1)
    }
    expect(after['reprise_requests_total{operation="(unknown)",outcome="refused"}']).to.equal(1)
    expect(after['reprise_group_size_count{operation="pay"}']).to.be.at.least(4)
    expect(after).to.include({ reprise_ready: 1, [`reprise_queue_depth{queue="${site.queue}"}`]: 0 })
    expect(Object.keys(after)).to.deep.equal(Object.keys(before))
    for (const name of Object.keys(after)) expect(name).to.match(/^reprise_/)
  })

  for (const server of ['amqpUrl', 'databaseUrl']) {
    it(`is healthy but not ready while the server of ${server} is away, though no request comes`, async () => {
      const proxy = await TcpProxy.start(site[server])
      try {
        const through = server === 'amqpUrl' ? { amqpUrl: proxy.url } : { database: { url: proxy.url } }
        const worker = await site.serve({ handlers: { pay: handler({ run: () => ({}) }) }, httpPort: 0, ...through })
        const status = async (path) => (await get(worker.httpPort, path)).status
        expect(await status('/readyz')).to.equal(200)
        proxy.refuse()
        await until(async () => (await status('/readyz')) === 503)
        expect(await status('/healthz')).to.equal(200)
        expect(await scrape(worker.httpPort)).to.include({ reprise_ready: 0 })
        proxy.restore()
        await until(async () => (await status('/readyz')) === 200)
        await worker.stop()
      } finally {
        await proxy.close()
      }
    })
  }

  it('gives cumulative buckets in seconds, and the backlog in the database', async () => {
    await park(pool.sql)
    await site.sql(`INSERT INTO reprise_data.outbox (message_id, operation, exchange, routing_key, properties, body, created_at)
      VALUES ('', '', '', '', '{}', '', now() - interval '1 hour')`)
    const { httpPort, answer } = await monitor()
    for (const durationMs of [1, 3, 99_996]) answer(durationMs)
    const metrics = await scrape(httpPort)
    const bucket = (le) => metrics[`reprise_request_duration_seconds_bucket{operation="pay",le="${le}"}`]
    expect(['0.001', '0.0025', '0.005', '30', '+Inf'].map(bucket)).to.deep.equal([1, 1, 2, 2, 3])
    expect(metrics['reprise_request_duration_seconds_sum{operation="pay"}']).to.equal(100)
    expect(metrics).to.include({ reprise_parked: 1, reprise_outbox_unsent: 1, reprise_waiting: 0 })
    expect(metrics.reprise_outbox_lag_seconds).to.be.closeTo(3600, 60)
  })

  it('still answers when neither server does, without their gauges and without piling up questions', async () => {
    let questions = 0
    const { httpPort } = await monitor({
      sql: () => new Promise(() => {}),
      queueDepth: () => new Promise(() => questions++),
    })
    const [metrics] = await Promise.all([scrape(httpPort), scrape(httpPort)])
    expect(metrics)
      .to.include.keys('reprise_ready')
      .and.not.any.keys('reprise_parked', 'reprise_queue_depth{queue="q"}')
    expect(questions).to.equal(1)
  })

  it('has no two metrics that OpenMetrics takes for one family, or whose samples share a name', async () => {
    const text = await (await get((await monitor()).httpPort, '/metrics')).text()
    const suffixes = { counter: ['', '_total', '_created'], histogram: ['', '_bucket', '_sum', '_count', '_created'] }
    const names = [...text.matchAll(/^# TYPE (\S+) (\S+)$/gm)].flatMap(([, name, type]) =>
      (suffixes[type] ?? ['']).map((suffix) => (type === 'counter' ? name.replace(/_total$/, '') : name) + suffix),
    )
    expect(names).to.include.members(['reprise_parked', 'reprise_requests_total'])
    expect(names.filter((name, index) => names.indexOf(name) !== index)).to.deep.equal([])
  })

  it('warns if a ready worker cannot write its samples', async () => {
    const warnings = []
    const logger = { debug() {}, warn: ({ error }) => warnings.push(error) }
    await monitor({ sql: () => Promise.reject(new Error('permission denied')), logger })
    expect(await until(() => warnings[0])).to.equal('permission denied')
  })

  it('says what to do when its port is taken', async () => {
    const { httpPort } = await monitor()
    expect((await rejection(monitor({ httpPort }))).message).to.include('REPRISE_HTTP_PORT')
  })

  it('adds up the samples of all workers, also of one that has stopped', async () => {
    const [one, two] = [await monitor({ httpPort: undefined }), await monitor()]
    expect(one.httpPort).to.equal(undefined)
    one.answer(10)
    await until(async () => (await readActivity(pool.sql)).operations.pay?.ok === 1)
    two.answer(20)
    await two.stop()
    const { operations, workers } = await readActivity(pool.sql)
    expect(operations.pay).to.deep.equal({ ok: 2, durationMs: 30 })
    expect(workers.map(({ state, depths }) => [state, depths])).to.deep.equal([['ready', { q: 5 }]])
  })

  it('charts each request once, a shared queue once, and no backlog while no worker tells', () => {
    const sample = (worker, at, spanMs, ok) => ({
      worker,
      at,
      spanMs,
      state: 'ready',
      depths: { q: 7 },
      counts: { pay: { ok } },
    })
    const samples = [
      sample('a', 1_020_300, 2100, 50),
      sample('b', 1_021_000, 9000, 30),
      sample('a', 1_022_200, 1900, 20),
    ]
    const { rates, queued, workers } = summarize(samples, 1_060_000, 60_000)
    expect(sum(rates.ok) * 2).to.be.closeTo(100, 1e-9)
    expect([...new Set(queued)]).to.deep.equal([null, 7])
    expect([queued.at(-1), workers]).to.deep.equal([null, []])
  })
})
