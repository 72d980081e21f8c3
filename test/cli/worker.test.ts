import { expect } from 'chai'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { useSite } from '../support/site.js'

describe('reprise worker', () => {
  const site = useSite()
  const changed = (url, fields) => Object.assign(new URL(url), fields).href
  const emptyDatabase = async () => {
    const database = await createScratchDatabase(site.databaseUrl)
    site.defer(database.drop)
    return database.url
  }

  it('migrates an empty database, takes flags over the environment, and ends on SIGTERM', async () => {
    const queue = site.newQueue()
    const args = ['--database-url', await emptyDatabase(), '--queue', queue, '--log-level', 'debug']
    const worker = await site.spawnWorker({ args })
    const lock = '<request><general-lock id="7" doc-type="confidential" lock="true"/></request>'
    expect((await (await site.caller()).xml(lock, { queue, messageId: 'logged' })).status).to.equal(200)
    expect(await worker.stop()).to.equal(0)
    const lines = worker.output().trim().split('\n').map(JSON.parse)
    expect(lines.find(({ id }) => id === 'logged')).to.include({ operation: 'general-lock', user: 2_000_000_000 })
    expect(worker.output()).to.not.include('confidential').and.not.include(new URL(site.amqpUrl).password)
  })

  const mistakes: [string, () => any, RegExp][] = [
    ['no broker', () => ({ AMQP_URL: '' }), /Set AMQP_URL/],
    [
      'a wrong broker password',
      () => ({ AMQP_URL: changed(site.amqpUrl, { password: 'hunter2' }) }),
      /refused the login/,
    ],
    [
      'a missing database',
      () => ({ DATABASE_URL: changed(site.databaseUrl, { pathname: '/nope' }) }),
      /Create the database/,
    ],
    [
      'a wrong database user',
      () => ({ DATABASE_URL: changed(site.databaseUrl, { username: 'nobody', password: 'hunter2' }) }),
      /user and password/,
    ],
    ['a malformed URL', () => ({ AMQP_URL: 'amqp//me:hunter2@host' }), /must look like amqp:/],
    ['an unknown time zone', () => ({ REPRISE_TIME_ZONE: 'Mars/Olympus' }), /REPRISE_TIME_ZONE.*Europe\/Prague/],
  ]
  for (const [what, env, remedy] of mistakes) {
    it(`fails at once with ${what}, and says what to do`, async () => {
      const { code, stdout, stderr } = await site.cli(['worker'], { env: env() })
      expect(code).to.equal(1)
      expect(stderr)
        .to.match(remedy)
        .and.not.match(/\n\s+at /)
      expect(stdout + stderr).to.not.include('hunter2')
    })
  }

  it('leaves the tables alone with --no-migrate, and says what is missing', async () => {
    const { code, stderr } = await site.cli(['worker', '--no-migrate', '--database-url', await emptyDatabase()])
    expect(code).to.equal(1)
    expect(stderr).to.include(`Run "reprise migrate"`)
  })
})
