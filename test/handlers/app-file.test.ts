import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect } from 'chai'
import { loadApp } from '../../src/cli/load-app.js'
import { useSite } from '../support/site.js'
import { errorOf } from './support.js'

const PARTS = `{ handlers: { ping: 1 }, dataSource: { createQueryRunner() {} }, queues: ['q'] }`
const APPS = {
  'default.mjs': `export default ${PARTS}`,
  'function.mjs': `export default async () => (${PARTS})`,
  'promise.mjs': `const app = ${PARTS}; export const { handlers, queues } = app, dataSource = Promise.resolve(app.dataSource)`,
  'whole.cjs': `module.exports = ${PARTS}`,
  'named.cjs': `const app = ${PARTS}; exports.handlers = app.handlers; Object.assign(exports, app)`,
  'compiled.cjs': `exports.__esModule = true; exports.default = ${PARTS}`,
  'typed.cts': `const app: object = ${PARTS}; export default app`,
  'more.mjs': `export const { handlers, dataSource, queues } = ${PARTS}, ledger = 1, queue = 'q', Logger = 1, HTTP_PORT = 1`,
  'more.cjs': `Object.assign(exports, ${PARTS}, { helper() {} })`,
  'more.cts': `export const { handlers, dataSource, queues } = ${PARTS}; export class Note {}`,
  'other-default.mjs': `export const { handlers, dataSource, queues } = ${PARTS}; export default dataSource`,
  'both.mjs': `export const handlers = {}, helper = 1; export default ${PARTS}`,
  'function.cjs': `module.exports = () => (${PARTS})`,
  'with space #.mts': `const app: object = ${PARTS}; export default app`,
}

describe("an app's files", () => {
  const site = useSite()
  let folder
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'reprise-app-'))))
  afterEach(() => rmSync(folder, { recursive: true }))
  const file = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name))

  for (const [name, text] of Object.entries(APPS)) {
    it(`loads ${name}`, async () => {
      const app = await loadApp(file(name, `\uFEFF${text}\r\n`))
      expect(app).to.deep.include({ handlers: { ping: 1 }, queues: ['q'] })
      expect(app).to.have.keys('handlers', 'dataSource', 'queues')
      expect(app.dataSource).to.respondTo('createQueryRunner')
    })
  }

  it('says what is wrong with an app', async () => {
    const reason = async (path) => (await errorOf(loadApp(path))).message
    expect(await reason(join(folder, 'absent.ts'))).to.include('There is no app at')
    expect(await reason(file('empty.mjs', 'export const ping = 1'))).to.include('must export "handlers"')
    expect(await reason(file('a.mjs', 'export const handlers = {}, dataSource = {}'))).to.include('be a DataSource')
  })

  it('refuses an option that would be ignored', async () => {
    const reason = async (name, text) => (await errorOf(loadApp(file(name, text)))).message
    for (const extension of ['mjs', 'mts', 'cts']) {
      const text = 'export default { handlers: {}, helper: 1 }'
      expect(await reason(`default.${extension}`, text)).to.include('there is no option "helper"')
      expect(await reason(`beside.${extension}`, `export const steps = []; ${text}`)).to.include('exports "steps", but')
    }
    const slips = {
      datasource: 'dataSource',
      data_source: 'dataSource',
      step: 'steps',
      queuess: 'queues',
      journel: 'journal',
      onFailrue: 'onFailure',
      horizon: 'horizonMs',
    }
    for (const [slip, option] of Object.entries(slips)) {
      const advice = `exports "${slip}", which is no option. Call it "${option}"`
      expect(await reason(`${slip}.mjs`, `export const handlers = {}, ${slip} = 1`)).to.include(advice)
      expect(await reason(`${slip}.cjs`, `module.exports = { handlers: {}, ${slip}: 1 }`)).to.include(advice)
    }
  })

  it("serves only the app's operations, outlives a forgotten await, and hides no other rejection", async () => {
    const worker = await site.spawnWorker({ app: fileURLToPath(new URL('apps/named.mts', import.meta.url)) })
    const alice = await site.caller()
    const statuses: number[] = []
    for (const name of ['refuse', 'general-lock', 'forget', 'ping']) statuses.push((await alice.json(name)).status)
    expect(statuses).to.eql([409, 404, 500, 200])
    await alice.sendJson('crash')
    expect(await worker.exited).to.equal(1)
    expect(worker.output()).to.include("The app's own rejection")
  })

  it('reprise init writes an app, keeps the files of a project, and overwrites nothing', async () => {
    file('tsconfig.json', '{}')
    const contents = () => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')])
    expect((await site.cli(['init', folder])).stdout).to.include(`Kept  ${join(folder, 'tsconfig.json')}`)
    const written = Object.fromEntries(contents())
    expect(written).to.include.keys('app.ts', 'handlers.ts', 'handlers.test.ts', 'schema.ts')
    expect(written['tsconfig.json']).to.equal('{}')
    expect(JSON.parse(written['package.json']).dependencies).to.have.keys('reprise-mq', 'pg', 'typeorm', 'zod')

    rmSync(join(folder, 'app.ts'))
    file('handlers.ts', 'mine')
    const before = contents()
    const again = await site.cli(['init', folder])
    expect([again.code, contents()]).to.eql([1, before])
    expect(again.stderr).to.include('Nothing was written')
  })
})
