import { expect } from 'chai'
import { DataSource } from 'typeorm'
import { openPool } from '../../src/postgres/pool.js'
import { faultOfDatabaseUrl } from '../../src/core/database-url.js'
import { createDataSource, migrate } from '../../src/index.js'
import { withoutSecrets } from '../../src/core/setup-error.js'
import { failureOf } from '../client/scripted.js'
import { runCli } from '../support/cli.js'
import { servers } from '../support/servers.js'

describe("the database's URL", () => {
  const host = () => new URL(servers().databaseUrl).host
  const severalHosts = () => `postgres://u:secret@${host()},${host()}/db`

  for (const command of ['worker', 'migrate', 'doctor', 'console', 'parked list', 'replay - --direct']) {
    it(`with several hosts is explained by reprise ${command}`, async () => {
      const { code, stderr } = await runCli(command.split(' '), { env: { DATABASE_URL: severalHosts() } })
      expect(code).to.equal(1)
      expect(stderr)
        .to.match(/DATABASE_URL.*several hosts.*Name the primary/)
        .and.not.include('secret')
    })
  }

  it('with several hosts is explained when it is given in code', async () => {
    const url = severalHosts()
    for (const dataSource of [createDataSource({ url }), new DataSource({ type: 'postgres', url })]) {
      expect((await failureOf(migrate(dataSource))).message).to.match(/DataSource's options.*several hosts/)
    }
  })

  it('has the cause of its fault named', () => {
    for (const [url, words] of [
      ['postgres://u:p@a,b/db', 'several hosts'],
      ['postgres://a:1,b:2', 'several hosts'],
      ['postgres://u:p@[::1]:1,[::1]:2/db?user=a@b', 'several hosts'],
      ['postgres://u@/db?host=a,b', 'several hosts'],
      ['postgres:///db?host=a&port=1,2', 'several hosts'],
      ['postgres://u:p/w@a/db', '%2F'],
      ['postgres://u:p,w#d@a/db', '%23'],
      ['postgres://u:100%@a/db', 'starts no UTF-8 escape'],
      ['postgres://u:p@a:99999/db', 'port must be'],
      ['postgres:///db?port=x', 'port must be'],
      ['host=a dbname=db', 'must look like'],
    ]) {
      expect(faultOfDatabaseUrl(url), url).to.include(words)
    }
  })

  it('may have every form that pg takes', () => {
    for (const url of [
      'postgresql://a',
      'postgres:///db',
      'postgres://u:p,w@x y@a:1/d,b?options=-c%20search_path=a,b',
      'postgres://u:p%2Fw%25@[::1]:5432/db',
      'postgres://u:p@/db?host=/var/run/postgresql&port=5433',
      'postgres://%2Fvar%2Frun%2Fpostgresql/db',
    ]) {
      expect(faultOfDatabaseUrl(url), url).to.equal(undefined)
    }
  })

  it('is not shown where a password passes for a port and a path', () => {
    expect(withoutSecrets('postgres://u:12/secret@a/db')).not.to.match(/12|secret/)
    expect(withoutSecrets('postgres://a:12/db?user=u@b')).to.equal('postgres://a:12/db')
  })

  it('gets the remedy for what is wrong with it, and no advice to start a server that runs', async () => {
    const { databaseUrl } = servers()
    const { message } = await failureOf(openPool(`${databaseUrl}?sslrootcert=absent.pem`))
    expect(message).to.include("Correct the file's path").and.not.include('running')
  })
})
