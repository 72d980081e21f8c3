import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { request } from 'node:http'
import { expect } from 'chai'
import { openConsole } from '../../src/cli/console.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe("the console's server", () => {
  const site = useSite()
  let proxy, running, link
  before(async () => {
    proxy = await TcpProxy.start(site.databaseUrl)
    running = await openConsole({ databaseUrl: proxy.url })
    link = new URL(running.url)
  })
  after(async () => {
    await running.stop()
    await proxy.close()
  })

  const ask = async (path, { method = 'GET', headers = {}, body = '' } = {}) => {
    const [response] = await once(request(link.origin, { path, method, headers }).end(body), 'response')
    return { status: response.statusCode, headers: response.headers, text: (await response.toArray()).join('') }
  }
  const call = (name, body, token = link.searchParams.get('token')) =>
    ask(`/api/${name}`, { method: 'POST', headers: token ? { authorization: `Bearer ${token}` } : {}, body })

  it('shows and does nothing without the token', async () => {
    for (const path of ['/', '/?token=', '/?token=guess']) expect((await ask(path)).status, path).to.equal(401)
    for (const token of ['', 'guess']) expect((await call('pause', '{"operation":"pay"}', token)).status).to.equal(401)
    expect(await site.sql('SELECT * FROM reprise_data.paused')).to.deep.equal([])
    const page = await ask(`/${link.search}`)
    expect(page.status).to.equal(200)
    expect(page.headers['content-security-policy']).to.include("default-src 'none'")
  })

  it('answers to loopback names alone, on any port of a tunnel', async () => {
    const status = async (host) => (await ask(`/${link.search}`, { headers: { host } })).status
    expect(await status('localhost:8000')).to.equal(200)
    for (const host of ['site.example', '127.0.0.1.site.example']) expect(await status(host), host).to.equal(403)
  })

  it('serves no file but its own', async () => {
    for (const path of ['/../api.ts', '/%2e%2e/api.ts', '/index.html']) expect((await ask(path)).status).to.equal(404)
    expect((await call('constructor', '{}')).status).to.equal(404)
  })

  it('refuses bad input, and never takes a missing list for all', async () => {
    for (const body of ['{', '{}', '{"ids":[]}', '{"ids":["1"]}'])
      expect((await call('discard', body)).status, body).to.equal(400)
    expect((await call('locks', '{"id":"seven","limit":1}')).status).to.equal(400)
    expect((await call('look-up', JSON.stringify({ id: 'x'.repeat(70_000) }))).status).to.equal(413)
  })

  it('names the database without its password, and outlives its absence', async () => {
    expect(JSON.parse((await call('about', '{}')).text).database).to.match(/^postgres(ql)?:\/\/[^:]*@/)
    proxy.refuse()
    expect((await call('overview', '{"minutes":5}')).status).to.equal(503)
    proxy.restore()
    await until(async () => (await call('overview', '{"minutes":5}')).status === 200)
  })

  it('does not blame a database that answers with an error for being away', async () => {
    await site.sql('ALTER TABLE reprise_data.paused RENAME TO hidden')
    site.defer(() => site.sql('ALTER TABLE reprise_data.hidden RENAME TO paused'))
    expect((await call('pause', '{"operation":"pay"}')).text).to.match(/PostgreSQL says: .*does not exist/)
  })

  it('runs as a command that prints a link with a new token, until SIGTERM', async () => {
    const child = spawn(process.execPath, ['--import=tsx', 'src/cli/main.ts', 'console'], {
      env: { ...process.env, ...site.env },
    })
    const exit = once(child, 'exit')
    try {
      const [printed] = /http:\/\/127\.0\.0\.1:\d+\/\?token=\S{32}/.exec(String(await once(child.stdout, 'data')))
      expect(printed).not.to.include(link.search)
      expect(await (await fetch(printed)).text()).to.include('<title>Reprise console')
    } finally {
      child.kill()
    }
    expect(await exit).to.deep.equal([0, null])
  })
})
