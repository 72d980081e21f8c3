import { readFileSync, rmSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'chai'
import getPort from 'get-port'
import { handler } from '../../src/index.js'
import { startPostgres } from '../../src/local/postgres.js'
import { startRabbit } from '../../src/local/rabbit.js'
import { note, noteInput, runNote } from '../support/ledger.js'
import { servers } from '../support/servers.js'
import { makeCertificate } from './certificates.js'
import { held } from './held.js'
import {
  eventually,
  expectAnswered,
  expectPromptStop,
  FAULTY_APP,
  numbered,
  on,
  PATIENCE_MS,
  together,
} from './together.js'

const MOST_MESSAGE_BYTES = 100_000

/** Strikes when a backlog is partly done. Every request must still be answered, and take effect once. */
async function underLoad(site, strike, options = {}) {
  let runs = 0
  let struck = false
  const run = async (input, context) => (runs++, struck || (await sleep(100)), runNote(input, context))
  const worker = await site.serve({ handlers: { note: handler({ input: noteInput, run }) }, ...options })
  const { replyTo, read } = await site.mailbox('quorum')
  const ids = numbered(600)
  await site.fill(await site.caller(), 'note', ids, { replyTo })
  // That takes some seconds. RabbitMQ 4.2 may never recover a quorum queue that is younger when it is killed.
  await eventually(() => runs > 350)
  await strike(worker)
  struck = true
  await expectAnswered(await read(), ids)
  await site.expectOnce(ids)
  expect(await site.parked()).to.deep.equal([])
}

describe('servers of its own', function () {
  this.timeout(PATIENCE_MS * 2)
  let tls, tlsPort, postgres, rabbit
  const joined: any[] = []
  const nodeOptions = { impersonate: true, config: { max_message_size: MOST_MESSAGE_BYTES } }

  before(async () => {
    tls = makeCertificate()
    tlsPort = await getPort({ host: '127.0.0.1' })
    const config = {
      ...nodeOptions.config,
      'listeners.ssl.default': `127.0.0.1:${tlsPort}`,
      'ssl_options.certfile': tls.cert,
      'ssl_options.keyfile': tls.key,
      'ssl_options.verify': 'verify_none',
    }
    const files = { 'server.crt': readFileSync(tls.cert, 'utf8'), 'server.key': readFileSync(tls.key, 'utf8') }
    await Promise.all([
      startPostgres({ config: { ssl: 'on' }, files }).then((server) => (postgres = server)),
      startRabbit({ ...nodeOptions, config }).then((server) => (rabbit = server)),
    ])
  })
  after(async () => {
    for (const server of [...joined, rabbit, postgres]) await server?.close()
    rmSync(tls.dir, { recursive: true })
  })
  const both = () => ({ amqpUrl: rabbit.url, databaseUrl: postgres.url })

  describe('with TLS and a size limit', () => {
    const secure = (
      site,
      { amqpHost = 'localhost', databaseHost = 'localhost', root = `&sslrootcert=${tls.cert}` },
    ) => ({
      AMQP_URL: site.amqpUrl.replace('amqp:', 'amqps:').replace(/@.*/, `@${amqpHost}:${tlsPort}`),
      REPRISE_AMQP_CA_FILE: tls.cert,
      DATABASE_URL: `${site.databaseUrl.replace('127.0.0.1', databaseHost)}?sslmode=verify-full${root}`,
    })
    const refused =
      (server, wrong, env = {}) =>
      async (site) => {
        const { code, stderr } = await site.cli(['worker'], { env: { ...secure(site, wrong), ...env } })
        expect(code).to.equal(1)
        expect(stderr).to.match(new RegExp(`${server}.*certificate`))
      }

    together(
      {
        'serves over TLS to both servers': async (site) => {
          await site.spawnWorker({ app: FAULTY_APP, env: secure(site, {}) })
          expect((await (await site.caller()).json('note', { note: 'a' })).status).to.equal(200)
          const sessions = 'pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE ssl AND datname = current_database()'
          expect(await site.count(sessions)).to.be.above(0)
        },
        'refuses a broker whose authority is unknown': refused('RabbitMQ', {}, { REPRISE_AMQP_CA_FILE: '' }),
        'refuses a broker certified for another name': refused('RabbitMQ', { amqpHost: '127.0.0.1' }),
        'refuses a database whose authority is unknown': refused('PostgreSQL', { root: '' }),
        'refuses a database certified for another name': refused('PostgreSQL', { databaseHost: '127.0.0.1' }),

        'parks the one request whose reply makes the broker close the channel': async (site) => {
          const runMany = (requests) => requests.map(({ input }) => ({ text: 'x'.repeat(input.bytes ?? 1) }))
          await site.declare()
          const alice = await site.caller()
          const { replyTo, read } = await site.mailbox()
          await site.fill(alice, 'sized', ['huge'], { replyTo }, { bytes: MOST_MESSAGE_BYTES * 2 })
          await site.fill(alice, 'sized', numbered(50), { replyTo })
          await site.serve({ handlers: { sized: handler({ runMany }) }, oneWayAttempts: 1 })
          await expectAnswered(await read(), numbered(50))
          await eventually(() => site.count('reprise_data.parked'))
          const parked = await site.parked()
          expect(parked.map(({ id, cause }) => [id, cause])).to.deep.equal([['huge', 'reply-refused']])
          expect(parked[0].detail).to.include('larger than')
        },
      },
      both,
    )
  })

  describe('that crash and restart', () => {
    const crash = (server) => (site) =>
      underLoad(site, async (worker) => {
        await server().kill()
        await eventually(() => !worker.ready)
        await server().start()
      })
    together({
      'loses nothing when PostgreSQL crashes': on(
        () => ({ ...servers(), databaseUrl: postgres.url }),
        crash(() => postgres),
      ),
      'loses nothing when the broker crashes': on(
        () => ({ ...servers(), amqpUrl: rabbit.url }),
        crash(() => rabbit),
      ),
    })
  })

  describe('with a memory alarm', () => {
    together(
      {
        'goes on with one-way requests, stops if told to, and answers once the alarm is over': async (site) => {
          const slow = held()
          const options = { handlers: { note: slow.handler }, database: { poolSize: 3 } }
          const workers = [await site.serve(options), await site.serve(options)]
          const alice = await site.caller()
          const { replyTo, read } = await site.mailbox()
          const [calls, oneWay] = [numbered(40, 'call'), numbered(100, 'one-way')]
          await site.fill(alice, 'note', calls, { replyTo })
          await site.fill(alice, 'note', oneWay)
          await rabbit.ctl('set_vm_memory_high_watermark', '0')
          try {
            slow.letGo()
            await site.expectOnce([...calls, ...oneWay])
            const { messageCount } = await site.withChannel((channel) => channel.checkQueue(replyTo))
            expect(messageCount).to.be.below(calls.length)
            await expectPromptStop(workers[0])
          } finally {
            await rabbit.ctl('set_vm_memory_high_watermark', '0.6')
          }
          await expectAnswered(await read(), calls)
          await site.expectOnce([...calls, ...oneWay])
        },
      },
      both,
    )
  })

  describe('in a cluster of three', () => {
    before(() => Promise.all([1, 2].map(async () => joined.push(await startRabbit({ ...nodeOptions, join: rabbit })))))
    together(
      {
        "loses nothing when the queue's leader, to which the worker is connected, is killed": async (site) => {
          // A queue is led by the node through which it is declared: the first of the worker's list.
          const amqpUrl = [rabbit, ...joined].map(({ url }) => url).join(',')
          await (await site.serve({ handlers: { note }, amqpUrl })).stop()
          const [queue] = JSON.parse(await rabbit.ctl('list_queues', 'leader', 'members', '--formatter=json'))
          expect([queue.leader, queue.members.length]).to.deep.equal([rabbit.node, 3])
          await underLoad(site, () => rabbit.kill(), { amqpUrl })
          expect(site.logged(/Consuming again/)).to.equal(true)
        },
      },
      () => ({ amqpUrl: joined[0].url, databaseUrl: postgres.url }),
    )
  })
})
