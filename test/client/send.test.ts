import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('callers outside the process', () => {
  const site = useSite()
  beforeEach(() => site.serve({ handlers: lockHandlers() }))
  const send = (args, input) => site.cli(['send', ...args], { input })

  describe('reprise send', () => {
    it('sends fields as XML, and the same request as text is its replay', async () => {
      const first = await send(['general-lock', 'id=1', 'doc-type=a=<b>', 'lock=true', '--id', 'one'])
      const xml = '<request><general-lock lock="true" id="1" doc-type="a=&lt;b>"/></request>'
      const second = await send([xml, '--id', 'one'])
      expect(first.stdout).to.include('doc-type="a=&lt;b').and.include('status="ok"').and.equal(second.stdout)
      expect([first.stderr, second.stderr]).to.eql(['status 200, id one\n', 'status 200, replayed, id one\n'])
      expect([first.code, second.code]).to.eql([0, 0])
    })

    it('sends JSON from standard input, and a file in its own encoding', async () => {
      const dir = mkdtempSync(join(tmpdir(), 'reprise-send-'))
      const xml =
        '<?xml version="1.0" encoding="windows-1250"?><request><general-lock id="2" doc-type="\xe8"/></request>'
      writeFileSync(join(dir, 'a.xml'), xml, 'latin1')
      const [piped, filed] = await Promise.all([
        send(['general-lock', '--json'], '{"id":2}'),
        send([join(dir, 'a.xml')]),
      ])
      rmSync(dir, { recursive: true })
      expect(JSON.parse(piped.stdout)).to.nested.include({ status: 200, replayed: false, 'reply.lock': 'False' })
      expect(filed.stdout).to.include('doc-type="č"')
    })

    it('fails on an error reply, and on a queue that does not exist', async () => {
      const [bad, lost] = await Promise.all([send(['nothing', '{}']), send(['a', 'b=c', '--queue', 'test.nowhere'])])
      expect([bad.code, lost.code]).to.eql([1, 1])
      expect(bad.stdout).to.include('unknown-operation')
      expect(lost.stderr).to.include('The queue "test.nowhere" does not exist')
    })

    it('sends a one-way request', async () => {
      expect(await send(['general-lock', 'id=3', 'lock=true', '--one-way'])).to.include({ code: 0, stdout: '' })
      await until(async () => (await site.sql('SELECT FROM reprise_data.locks WHERE id = 3')).length)
    })
  })

  describe('the examples', () => {
    it('with amqplib, resends when its reply is lost', async () => {
      const proxy = await TcpProxy.start(site.amqpUrl)
      void proxy.cutOn('<response>', { direction: 'to-client' })
      const env = { AMQP_URL: proxy.url, REPRISE_QUEUE: site.queue }
      const run = promisify(execFile)(process.execPath, ['examples/callers/caller.mjs'], { env })
      const { stdout } = await run.finally(() => proxy.close())
      expect(stdout).to.match(/^200 replayed .*status="ok"\/>/)
    })

    it('are shown in the manual as they are', () => {
      for (const name of ['caller.mjs', 'caller.py']) {
        expect(readFileSync('docs/client.md', 'utf8')).to.include(readFileSync(`examples/callers/${name}`, 'utf8'))
      }
    })
  })
})
