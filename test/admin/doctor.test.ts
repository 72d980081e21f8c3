import { connect } from 'amqplib'
import { expect } from 'chai'
import { applyMigrations } from '../../src/store/migrations.js'
import { openPool } from '../../src/postgres/pool.js'
import { handler } from '../../src/index.js'
import { startPostgres } from '../../src/local/postgres.js'
import { startRabbit } from '../../src/local/rabbit.js'
import { checkBroker } from '../../src/admin/doctor/broker.js'
import { checkDatabase } from '../../src/admin/doctor/database.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'

/** What is not well, when the checks run with these settings. */
async function troubles(check, env) {
  const before = process.env
  process.env = { ...before, ...env }
  try {
    const findings = []
    for await (const finding of check()) findings.push(finding)
    return findings.filter(({ level }) => level === 'warning' || level === 'problem')
  } finally {
    process.env = before
  }
}
const lines = (findings) => findings.map(({ level, message }) => `${level}: ${message}`).join('\n')

describe('reprise doctor', () => {
  const site = useSite()

  it("finds nothing wrong with a worker's own queue and tables", async () => {
    await site.serve({ handlers: { pay: handler({ run: () => ({}) }) } })
    const { code, stdout } = await site.cli(['doctor'])
    expect(stdout).to.include('durable quorum queue').and.include('policies').and.include('Problems: 0. Warnings: 0.')
    expect(code).to.equal(0)
  })

  it('reports both servers and a wrong setting together, each with a remedy and no password', async () => {
    const gone = await TcpProxy.start(site.databaseUrl)
    gone.refuse()
    const [amqp, database] = [new URL(site.amqpUrl), new URL(gone.url)]
    amqp.password = database.password = 'wrong-secret'
    const env = { AMQP_URL: amqp.href, DATABASE_URL: database.href, REPRISE_RETENTION: '7' }
    const { code, stdout } = await site.cli(['doctor', '--json'], { env }).finally(() => gone.close())
    expect(code).to.equal(1)
    expect(stdout).not.to.include('wrong-secret')
    const remedies = JSON.parse(stdout).map(({ remedy }) => /REPRISE_RETENTION|DATABASE_URL|AMQP_URL/.exec(remedy)?.[0])
    expect(remedies).to.deep.equal(['REPRISE_RETENTION', 'DATABASE_URL', 'AMQP_URL'])
  })

  it('warns of an authority that a connection without TLS does not use', async () => {
    const found = await troubles(checkBroker, { ...site.env, REPRISE_AMQP_CA_FILE: 'package.json' })
    expect(lines(found)).to.include('does not use TLS')
  })

  describe('on a queue that someone else declared', () => {
    const queue = () => `${site.queue}.other`
    let connection, channel
    before(async () => {
      connection = await connect(site.amqpUrl)
      channel = await connection.createConfirmChannel()
    })
    afterEach(() => channel.deleteQueue(queue()))
    after(() => connection.close())
    const found = async (options) => {
      if (options) await channel.assertQueue(queue(), options)
      return lines(await troubles(checkBroker, { AMQP_URL: site.amqpUrl, REPRISE_QUEUE: queue() }))
    }

    it('learns every argument that loses requests', async () => {
      const text = await found({ autoDelete: true, messageTtl: 60_000, maxLength: 10, expires: 600_000 })
      for (const part of ['last worker leaves', '60000 ms (x-message-ttl)', 'x-max-length without', 'x-expires']) {
        expect(text).to.include(part)
      }
    })

    it('warns of a low delivery limit that dead-letters', async () => {
      const text = await found({
        deadLetterExchange: 'dead',
        arguments: { 'x-queue-type': 'quorum', 'x-delivery-limit': 3 },
      })
      expect(text).to.match(/warning: .* exchange "dead" after 3 deliveries/)
    })

    it('accepts a bounded classic queue that refuses the excess, and takes no request from it', async () => {
      const options = { maxLength: 10, overflow: 'reject-publish' }
      await channel.assertQueue(queue(), options)
      channel.sendToQueue(queue(), Buffer.from('request'))
      await channel.waitForConfirms()
      expect(await found(options)).to.equal(`warning: The queue ${queue()} has 1 waiting and 0 consuming.`)
      expect((await channel.get(queue(), { noAck: true })).fields.redelivered).to.equal(false)
    })

    it('does not create one that is missing', async () => {
      for (const _ of [1, 2]) expect(await found()).to.include('does not exist')
    })
  })

  it('finds the permissions that a login lacks at the broker', async () => {
    const rabbit = await startRabbit()
    try {
      await rabbit.ctl('set_permissions', new URL(rabbit.url).username, '.*', '^$', '^$')
      const connection = await connect(rabbit.url)
      await (await connection.createChannel()).assertQueue('requests').finally(() => connection.close())
      const text = lines(await troubles(checkBroker, { AMQP_URL: rabbit.url, REPRISE_QUEUE: 'requests' }))
      expect(text).to.include('may not consume from requests').and.include('cannot publish replies')
    } finally {
      await rabbit.close()
    }
  })

  it('gives remedies for the database that work', async () => {
    const postgres = await startPostgres({ config: { fsync: 'off', full_page_writes: 'off' } })
    const owner = await openPool(postgres.url)
    try {
      const found = (url = postgres.url) => troubles(checkDatabase, { DATABASE_URL: url })
      const unready = lines(await found())
      for (const part of ['fsync is off', 'full_page_writes is off', 'lacks migrations'])
        expect(unready).to.include(part)

      await applyMigrations(owner.sql)
      expect(await found()).to.have.length(2)

      await owner.sql(`CREATE ROLE "Plain" LOGIN PASSWORD 'plain'; ALTER ROLE "Plain" SET synchronous_commit = off;
        ALTER TABLE reprise_data.replies SET UNLOGGED`)
      const plain = Object.assign(new URL(postgres.url), { username: 'Plain', password: 'plain' }).href
      const findings = (await found(plain)).slice(2)
      expect(lines(findings)).to.match(
        /synchronous_commit is off.*\n.*reprise_data.replies is unlogged.*\n.*lacks privileges/,
      )
      for (const { remedy } of findings) await owner.sql(remedy)
      expect((await found(plain)).slice(2)).to.deep.equal([])
    } finally {
      await owner.close()
      await postgres.close()
    }
  })
})
