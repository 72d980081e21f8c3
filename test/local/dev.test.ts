import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { findDevServers } from '../../src/local/dev-state.js'
import { runCli, startCli } from '../support/cli.js'
import { until } from '../support/until.js'
import { isListening, useFolders } from './helpers.js'

describe('reprise dev', () => {
  const newFolder = useFolders()
  const env = { AMQP_URL: undefined, DATABASE_URL: undefined }
  let cwd, dev, urls
  const cli = (...args) => runCli(args, { cwd, env })
  const sendLock = () => cli('send', '--id', 'kept', '<request><general-lock id="1" lock="true"/></request>')

  const PORT_FILES = ['postgres/port', 'rabbitmq/port', 'rabbitmq/distribution-port', 'rabbitmq/epmd-port']
  async function listeners() {
    const ports = PORT_FILES.map((file) => readFileSync(join(cwd, '.reprise', file), 'utf8'))
    return (await Promise.all(ports.map((port) => isListening(port)))).filter(Boolean).length
  }

  async function startDev(...args) {
    dev = startCli(['dev', ...args], { cwd, env })
    await until(() => dev.output().includes('Reprise is serving') || dev.process.exitCode !== null, {
      timeoutMs: 280_000,
    })
    expect(dev.output()).to.include('Reprise is serving')
  }

  before(async function () {
    this.timeout(300_000)
    cwd = newFolder()
    await startDev('--demo')
    urls = findDevServers(cwd)
  })
  after(() => dev.stop())

  it('shows a lock request and its replayed resend', () => {
    const shown = [...dev.output().matchAll(/status 200, (\w+).*\n(.*)/g)]
    expect(shown.map((match) => match[1])).to.eql(['handled', 'replayed'])
    expect(shown[0][2]).to.include('lock="true" status="ok"/>').and.to.equal(shown[1][2])
  })

  it('links to its console, and prints no password', async () => {
    expect((await fetch(/Console +(\S+)/.exec(dev.output())[1])).status).to.equal(200)
    for (const url of Object.values(urls)) expect(dev.output()).not.to.include(new URL(url).password)
  })

  it('serves other commands in its folder, which need no settings', async () => {
    expect((await sendLock()).stdout).to.include('status="ok"')
  })

  it('turns away a second one, and is unharmed by it', async () => {
    const { code, stderr } = await cli('dev')
    expect(code).to.equal(1)
    expect(stderr).to.include(`already running in this folder, as process ${dev.process.pid}`)
    expect(findDevServers(cwd)).to.eql(urls)
  })

  it('takes its servers along on kill -9, and comes back with the same URLs and data', async () => {
    expect(await listeners()).to.equal(4)
    await dev.stop('SIGKILL')
    expect(findDevServers(cwd)).to.equal(undefined)

    await startDev()
    // The same ports, so the old servers have gone.
    expect(findDevServers(cwd)).to.eql(urls)
    const { stdout, stderr } = await sendLock()
    expect(stdout + stderr).to.match(/replay/i)
  })

  it('stops everything on Ctrl-C, also when npm passes it on a second time', async () => {
    dev.process.kill('SIGINT')
    await until(() => dev.output().includes('Stopping'))
    expect(await dev.stop('SIGINT')).to.equal(0)
    expect(await listeners()).to.equal(0)
    expect(readFileSync(join(cwd, '.reprise/postgres/server.log'), 'utf8')).to.include('database system is shut down')
    expect(existsSync(join(cwd, '.reprise/servers.json'))).to.equal(false)
  })
})
