import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { connect } from 'amqplib'
import { expect } from 'chai'
import { startPostgres } from '../../src/local/postgres.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { startServers } from '../../src/local/servers.js'
import { servers as shared } from '../support/servers.js'
import { failureOf, isListening, isRunning, query, useEnvironment, useFolders } from './helpers.js'

describe('private servers', () => {
  const newFolder = useFolders()
  const setEnvironment = useEnvironment()

  describe('once started', () => {
    let servers
    const ports = () => [
      servers.postgres.port,
      ...['port', 'distribution-port', 'epmd-port'].map((name) => readFileSync(join(servers.rabbit.dir, name), 'utf8')),
    ]

    before(async function () {
      this.timeout(300_000)
      setEnvironment({ AMQP_URL: undefined, DATABASE_URL: undefined })
      servers = await startServers({ logins: ['alice'] })
    })
    after(() => servers?.stop())

    it('listen on 127.0.0.1 and not on every address', async () => {
      for (const port of ports()) expect(await isListening(port), port).to.equal(true)
      // Only Linux routes all of 127/8, where a server that is bound to every address would answer.
      if (process.platform !== 'linux') return
      for (const port of ports()) expect(await isListening(port, '127.0.0.2'), port).to.equal(false)
    })

    it('need their passwords, and have no guest', async () => {
      const wrong = servers.databaseUrl.replace(/:\w+@/, ':wrong@')
      expect((await failureOf(query(wrong, 'SELECT 1'))).code).to.equal('28P01')
      const guest = servers.amqpUrl.replace(/\w+:\w+@/, 'guest:guest@')
      expect((await failureOf(connect(guest))).message).to.include('ACCESS')
    })

    it('let a login send under its own name only', async () => {
      const connection = await connect(servers.amqpUrl.replace('reprise:', 'alice:'))
      const channel = await connection.createConfirmChannel()
      const refusal = new Promise((resolve) => channel.on('error', resolve))
      channel.sendToQueue('nowhere', Buffer.alloc(0), { userId: 'alice' })
      await channel.waitForConfirms()
      channel.sendToQueue('nowhere', Buffer.alloc(0), { userId: 'reprise' })
      expect((await refusal).message).to.include('user_id')
      await connection.close()
    })

    it('keep commits through a crash', async () => {
      const durability = `SELECT setting FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit', 'full_page_writes')`
      expect((await query(servers.databaseUrl, durability)).map((row) => row.setting)).to.eql(['on', 'on', 'on'])
      await query(servers.databaseUrl, 'CREATE TABLE kept AS SELECT 7 AS n')
      await servers.postgres.kill()
      expect(await isListening(servers.postgres.port)).to.equal(false)
      await servers.postgres.start()
      expect(await query(servers.databaseUrl, 'TABLE kept')).to.eql([{ n: 7 }])
    })

    it('leave no process, port or folder after stop', async () => {
      const { postgres, rabbit } = servers
      const [pids, used] = [[postgres.pid, rabbit.pid], ports()]
      expect(pids.map(isRunning)).to.eql([true, true])
      await servers.stop()
      expect(pids.map(isRunning)).to.eql([false, false])
      for (const port of used) expect(await isListening(port), port).to.equal(false)
      expect([postgres.dir, rabbit.dir].filter(existsSync)).to.eql([])
    })
  })

  it('are not started for URLs that are set', async () => {
    const servers = await startServers()
    expect(servers).to.include(shared()).and.not.to.have.any.keys('postgres', 'rabbit')
  })

  it('report why a start failed, and leave nothing behind', async () => {
    const temporary = newFolder()
    setEnvironment({ TMPDIR: temporary })
    const error = await failureOf(startPostgres({ config: { no_such_setting: 1 } }))
    expect(error.message).to.match(/PostgreSQL did not start[^]*no_such_setting/)
    expect(readdirSync(temporary)).to.eql([])
  })
})

describe('a scratch database', () => {
  it('is separate, and can be dropped twice', async () => {
    const scratch = await createScratchDatabase(shared().databaseUrl)
    const [{ name }] = await query(scratch.url, 'SELECT current_database() AS name')
    expect(name).to.match(/^reprise_scratch_/)
    await scratch.drop()
    await scratch.drop()
    expect(await query(shared().databaseUrl, `SELECT FROM pg_database WHERE datname = '${name}'`)).to.eql([])
  })
})
