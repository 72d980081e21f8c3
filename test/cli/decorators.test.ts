import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'chai'
import { startCli } from '../support/cli.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'
import { initApp, withDecorators } from './init-app.js'

describe('decorator entities in the app that "reprise init" writes', () => {
  const site = useSite()
  let cwd
  const edit = (name, change) => writeFileSync(join(cwd, name), change(readFileSync(join(cwd, name), 'utf8')))
  const complaint = async () => {
    const { code, stderr } = await site.cli(['worker', '--app', 'app.ts'], { cwd })
    expect(code).to.equal(1)
    return stderr
  }
  beforeEach(async () => {
    cwd = await initApp(site)
    edit('schema.ts', withDecorators)
  })

  it('are served', async () => {
    const worker = startCli(['worker', '--app', 'app.ts'], { cwd, env: site.env })
    site.defer(() => worker.stop('SIGKILL'))
    await until(() => worker.output().includes('"Serving"') || worker.process.exitCode !== null)
    expect(worker.output()).to.include('"Serving"')
    const alice = await site.caller()
    expect((await alice.json('deposit', { account: 'a', cents: 5 })).json).to.eql({ balance: 5 })
  })

  it('get the remedy for a column without a type', async () => {
    edit('schema.ts', (text) => text.replace(`@Column('integer', `, '@Column('))
    edit('tsconfig.json', (text) => text.replace('"strict"', '"emitDecoratorMetadata": true, "strict"'))
    expect(await complaint()).to.include(`The column Account#cents needs its type, as in @Column('text')`)
  })

  it('get the remedy for a tsconfig.json without their flag', async () => {
    edit('tsconfig.json', () => '{}')
    expect(await complaint()).to.include(`need "experimentalDecorators": true`)
  })
})
