import { expect } from 'chai'
import { useSite } from '../support/site.js'
import { install, newFolder, REPRISE, run, startWorker, tarball } from './support.js'

describe('a CommonJS app with decorators, on the oldest typeorm and pg', () => {
  const site = useSite()
  let folder
  before(async () => {
    folder = newFolder('test/package/commonjs')
    await install(folder, await tarball())
    await run(folder, ['npx', 'tsc', '--outDir', 'built'])
  })

  for (const app of ['built/app.js', 'app.ts']) {
    it(`is served from ${app}`, async () => {
      const worker = await startWorker(site, folder, [REPRISE, 'worker', '--app', app])
      const alice = await site.caller()
      const note = (text, properties?) => alice.xml(`<request><note text="${text}" times="2"/></request>`, properties)
      const first = await note(app, { messageId: app })
      expect((await note(app, { messageId: app })).headers).to.include({ status: 200, replayed: true })
      const failures = await Promise.all(['refuse', 'reject', 'stray'].map((text) => note(text)))
      expect(failures.map(({ status }) => status)).to.eql([409, 400, 500])
      expect(worker.output()).to.include('used the DataSource')
      expect(await site.sql('DELETE FROM notes RETURNING text')).to.eql([{ text: app }, { text: app }])

      const { commits } = (await alice.json('note', { text: 'none', times: 0 })).json
      expect(commits).to.equal(Number(/\d+/.exec(first.body)![0]) + 1)
      const headers = { ticket: (await alice.json('ticket-issue')).json.ticket }
      const uses = [await alice.json('guarded', {}, { headers }), await alice.json('guarded', {}, { headers })]
      expect(uses.map(({ status }) => status)).to.eql([200, 409])
      expect(await worker.stop()).to.eql([0, null])
    })
  }
})

describe('the NestJS example', () => {
  const site = useSite()

  it("commits a service's writes with the request, and stops with the application", async () => {
    const folder = newFolder('examples/nestjs')
    await install(folder, await tarball())
    await run(folder, ['npm', 'run', 'build'])
    const app = await startWorker(site, folder, ['dist/main.js'])
    const alice = await site.caller()
    const order = (messageId) => alice.json('order', { item: 'tea' }, { messageId })
    const replies = await Promise.all(['a', 'b', 'c', 'd', 'a', 'b', 'c', 'd'].map(order))
    expect(replies.map(({ status }) => status).join()).to.match(/^((?:\d+,){3}\d+),\1$/)
    expect(replies.slice(4).map(({ status }) => status)).to.have.members([200, 200, 409, 409])
    expect(await site.sql('SELECT item FROM orders')).to.have.length(2)
    await app.stop()
    expect(app.output()).not.to.match(/error/i)
  })
})
