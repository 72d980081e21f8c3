import { spawnSync } from 'node:child_process'
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { errorOf } from '../handlers/support.js'
import { useSite } from '../support/site.js'
import { install, newFolder, REPRISE, run, startWorker, systemPrograms, tarball } from './support.js'

const app = (dataSource) => `
import pg from 'pg'
import { createDataSource, handler } from 'reprise-mq'
import { DataSource } from 'typeorm'

class Nothing1800000000000 {
  async up() {}
}
const options = { type: 'postgres', url: process.env.DATABASE_URL, migrations: [Nothing1800000000000], migrationsRun: true }
export const dataSource = ${dataSource}
export const handlers = { ping: handler({ run: (_, { db }) => db.query('SELECT 1 AS one') }) }
`

function hasLibpqHeaders(bin) {
  const { stdout } = spawnSync(join(bin, 'pg_config'), ['--includedir'], { encoding: 'utf8' })
  return stdout && existsSync(join(stdout.trim(), 'libpq-fe.h'))
}

describe('with pg-native installed, a worker', () => {
  const site = useSite()
  let folder
  before(async () => {
    await systemPrograms({ apt: 'libpq-dev', brew: 'postgresql@18' }, hasLibpqHeaders)
    folder = newFolder()
    writeFileSync(join(folder, 'package.json'), '{ "type": "module", "allowScripts": { "libpq": true } }')
    await install(folder, await tarball(), 'pg-native')
    // TypeORM and pg pass over a pg-native that did not build.
    await run(folder, ['node', '--eval', `require('pg-native')`])
  })
  beforeEach(() => site.sql('DROP TABLE IF EXISTS migrations'))

  const start = (dataSource, env = {}) => {
    writeFileSync(join(folder, 'app.js'), app(dataSource))
    return startWorker({ ...site, env: { ...site.env, ...env } }, folder, [REPRISE, 'worker', '--app', 'app.js'])
  }

  for (const dataSource of [
    'createDataSource(options)',
    'new DataSource({ ...options, driver: { ...pg, native: null } })',
  ]) {
    it(`answers on ${dataSource}`, async () => {
      await start(dataSource)
      const alice = await site.caller()
      expect((await alice.json('ping')).json).to.eql([{ one: 1 }])
    })
  }

  it('says at the start what to do about a DataSource that runs on it', async () => {
    expect((await errorOf(start('new DataSource(options)'))).message).to.include('driver: { ...pg, native: null }')
  })

  it('says at the start what to do about NODE_PG_FORCE_NATIVE', async () => {
    const starting = start('createDataSource(options)', { NODE_PG_FORCE_NATIVE: '1' })
    expect((await errorOf(starting)).message).to.include('Leave NODE_PG_FORCE_NATIVE unset')
  })
})
