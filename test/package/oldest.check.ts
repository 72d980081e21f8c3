import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { copyOfTree, install, run } from './support.js'

const TESTS = ['test/handlers', 'test/database/data-source.test.ts', 'test/database/app-migrations.test.ts']

describe('the oldest typeorm and pg that the package accepts', () => {
  it('pass the tests of handlers, and of the DataSource', async () => {
    const folder = await copyOfTree()
    const manifest = (path) => JSON.parse(readFileSync(join(folder, path, 'package.json'), 'utf8'))
    const peers = Object.entries<string>(manifest('.').peerDependencies)
    const oldest = peers.map(([name, range]) => `${name}@${/[\d.]+/.exec(range)![0]}`)
    await install(folder, '--ignore-scripts', '--no-save', ...oldest)
    expect(peers.map(([name]) => `${name}@${manifest(`node_modules/${name}`).version}`)).to.eql(oldest)
    await run(folder, ['npm', 'run', 'build'])
    const report = await run(folder, ['npx', 'mocha', '--reporter', 'dot', ...TESTS])
    expect(report).to.match(/\b[1-9]\d* passing/)
  })
})
