import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { claimDevFolder, findDevServers } from '../../src/local/dev-state.js'
import { useFolders } from './helpers.js'

describe('the state of reprise dev', () => {
  const newFolder = useFolders()
  const urls = { amqpUrl: 'amqp://broker', databaseUrl: 'postgres://database' }

  it('is found from the folder and below it, from announcement to release', () => {
    const folder = newFolder()
    const dev = claimDevFolder(folder)
    expect(findDevServers(folder)).to.equal(undefined)
    dev.announce(urls)
    expect(findDevServers(folder)).to.eql(urls)
    expect(findDevServers(join(folder, 'src/deep'))).to.eql(urls)
    dev.release()
    expect(findDevServers(folder)).to.equal(undefined)
  })

  it('is hidden from git and from other users', () => {
    const dev = claimDevFolder(newFolder())
    dev.announce(urls)
    expect(readFileSync(join(dev.dir, '.gitignore'), 'utf8')).to.equal('*\n')
    expect(statSync(dev.dir).mode & 0o077).to.equal(0)
    expect(statSync(join(dev.dir, 'servers.json')).mode & 0o077).to.equal(0)
  })

  it('is that of the nearest dev, even while that one is starting', () => {
    const outer = newFolder()
    claimDevFolder(outer).announce(urls)
    claimDevFolder(join(outer, 'inner'))
    expect(findDevServers(join(outer, 'inner'))).to.equal(undefined)
  })

  it('counts as stale when its process id now belongs to another process', () => {
    const folder = newFolder()
    mkdirSync(join(folder, '.reprise'))
    symlinkSync(`${process.pid} 1`, join(folder, '.reprise/dev.lock'))
    writeFileSync(join(folder, '.reprise/servers.json'), JSON.stringify(urls))
    expect(findDevServers(folder)).to.equal(undefined)
    claimDevFolder(folder)
    expect(findDevServers(folder)).to.equal(undefined)
    expect(() => claimDevFolder(folder)).to.throw(`already running in this folder, as process ${process.pid}`)
  })
})
