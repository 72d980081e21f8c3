import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect } from 'chai'
import { withDecorators } from '../cli/init-app.js'
import { useSite } from '../support/site.js'
import { copyOfTree, install, newFolder, REPRISE, run, startWorker, tarball } from './support.js'

const TYPED = `
import { createDataSource, handler, serve } from 'reprise-mq'
import { connect } from 'reprise-mq/client'
import { lockHandlers } from 'reprise-mq/locks'

const handlers = { ...lockHandlers(), ping: handler({ run: () => ({ pong: true }) }) }
const dataSource = createDataSource()
const worker = await serve({ dataSource, handlers })
const client = await connect<typeof handlers>()
const { pong }: { pong: boolean } = await client.call('ping', {})
// @ts-expect-error
void (() => serve({ handlers }))
await client.close()
await worker.stop()
await dataSource.destroy()
console.log('pong', pong)
`

describe('an installed package', () => {
  const site = useSite()
  const SOURCES = { 'npm pack': tarball, 'a git URL': async () => `git+${pathToFileURL(await copyOfTree()).href}` }

  for (const [name, source] of Object.entries(SOURCES)) {
    it(`from ${name} answers a request, and has working types`, async () => {
      const folder = newFolder()
      writeFileSync(join(folder, 'package.json'), '{ "type": "module" }')
      await install(folder, await source(), 'typescript', '@types/node@20')
      const worker = await startWorker(site, folder, [REPRISE, 'worker'])
      const reply = await run(folder, [REPRISE, 'send', 'general-lock', 'id=7'], site.env)
      expect(reply).to.include('<general-lock id="7" doc-type="" lock="False" status="ok"/>')
      expect(await worker.stop()).to.eql([0, null])

      writeFileSync(join(folder, 'main.ts'), TYPED)
      await run(folder, ['npx', 'tsc', '--strict', '--module', 'nodenext', '--types', 'node', 'main.ts'])
      expect(await run(folder, ['node', 'main.js'], site.env)).to.include('pong true')
    })
  }

  describe('reprise init', () => {
    let project
    before(async () => {
      project = newFolder()
      await run(project, ['npm', 'init', '--yes'])
      await install(project, await tarball())
    })

    it('writes a new project, whose test passes on a private server and whose app answers', async () => {
      const folder = join(newFolder(), 'my app')
      await run(project, [REPRISE, 'init', folder])
      await install(folder)
      expect(await run(folder, ['npm', 'test'], { DATABASE_URL: '' })).to.match(/pass 2\b/)
      await startWorker(site, folder, [REPRISE, 'worker', '--app', 'app.ts'])
      const deposit = () =>
        run(folder, [REPRISE, 'send', 'deposit', 'account=a', 'cents=500', '--id', 'first'], site.env)
      for (const reply of [await deposit(), await deposit()]) expect(reply).to.include('balance="500"')

      // The same project, with a class for its entity.
      const schema = join(folder, 'schema.ts')
      writeFileSync(schema, withDecorators(readFileSync(schema, 'utf8')))
      expect(await run(folder, ['npm', 'test'])).to.match(/pass 2\b/)
    })

    it('adds an app to a CommonJS project', async () => {
      await run(project, [REPRISE, 'init'])
      await install(project, 'typeorm', 'pg', 'zod', 'tsx', 'typescript', '@types/node')
      expect(await run(project, ['npx', 'tsx', '--test', 'handlers.test.ts'])).to.match(/pass 2\b/)
    })
  })
})
