import { once } from 'node:events'
import { expect } from 'chai'
import { startCli } from '../support/cli.js'
import { useSite } from '../support/site.js'
import { APP, handlers, TABLE } from './bank.js'

const book = (account, cents) => JSON.stringify({ operation: 'book', input: { account, cents } })
const parse = (stdout) =>
  stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

describe('reprise replay', () => {
  const site = useSite()
  before(() => site.sql(TABLE))
  beforeEach(async () => {
    await site.sql('TRUNCATE accounts')
    await Promise.all([site.serve({ handlers }), site.serve({ handlers })])
  })
  const histories = async () =>
    Object.fromEntries((await site.sql('SELECT name, history FROM accounts')).map((row) => [row.name, row.history]))
  async function replay(lines, ...args) {
    const run = await site.cli(['replay', '-', '--app', APP, ...args], { input: lines.join('\n') })
    const results = parse(run.stdout)
    return { ...run, results, outcomes: results.map(({ outcome }) => outcome).join(' ') }
  }

  it('runs each line once, also after an edit and by the other route', async () => {
    const xml = JSON.stringify({ xml: '<request><book account="a" cents="2"/></request>', id: 'own' })
    const first = await replay([book('a', 5), '', book('a', 5), xml], '--batch', 'once')
    expect(first.results[2]).to.deep.include({
      line: 4,
      id: 'own',
      status: 200,
      replayed: false,
      reply: { balance: '12' },
    })
    expect(first.stderr).to.match(/^3 requests in .*: 3 new, 0 replayed, 0 refused, 0 unknown\.\n$/)
    expect(first.code).to.equal(0)

    const edited = [book('a', 1), book('a', 5), book('a', 5), xml]
    const preview = await replay(edited, '--batch', 'once', '--dry-run')
    expect(preview.stderr).to.include('1 new, 3 already answered')
    await site.sql(`UPDATE reprise_data.replies SET body = NULL WHERE request_id = 'own'`)
    const second = await replay(edited, '--batch', 'once', '--direct')
    expect(second).to.include({ code: 0, outcomes: 'new replayed replayed replayed' })
    expect(second.results[3]).to.include({ status: 410, originalStatus: 200, replayed: true })
    expect(await histories()).to.eql({ a: [5, 5, 2, 1] })
  })

  it('sends nothing if a line is broken', async () => {
    const { code, stdout, stderr } = await replay([book('a', 1), book('a', 'x'), '{"operation":"boo"}'], '--batch', 'x')
    expect({ code, stdout }).to.eql({ code: 1, stdout: '' })
    expect(stderr).to.include('-:2: Invalid input for book: "cents"').and.include('-:3: There is no operation "boo"')
    expect(await histories()).to.eql({})
  })

  it('holds back the lines after a refusal, and retries the refused one once', async () => {
    const lines = [book('a', -5), book('b', 1), book('a', 2), book('c', -1)]
    expect(await replay(lines, '--batch', 'no')).to.include({ code: 1, outcomes: 'refused new held refused' })
    await site.sql(`INSERT INTO accounts VALUES ('a', 10, '{}')`)
    expect((await replay(lines, '--batch', 'no', '--retry-refused')).outcomes).to.equal('new replayed new refused')
    await site.sql(`INSERT INTO accounts VALUES ('c', 10, '{}')`)
    const again = await replay(lines, '--batch', 'no', '--retry-refused')
    expect(again.outcomes).to.equal('replayed replayed replayed refused')
    expect(await histories()).to.eql({ a: [-5, 2], b: [1], c: [] })
  })

  it("keeps each key's order over two workers, a kill and a Ctrl-C", async () => {
    const numbers = Array.from({ length: 600 }, (_, index) => index)
    const lines = numbers.map((number) => book(`k${number % 20}`, number))
    for (const signal of ['SIGKILL', 'SIGINT']) {
      const args = ['replay', '-', '--batch', 'cut', '--app', APP, '--rate', '100']
      const run = startCli(args, { env: site.env, input: lines.join('\n') })
      await once(run.process.stdout, 'data')
      expect(await run.stop(signal)).to.equal(signal === 'SIGINT' ? 130 : signal)
    }
    const { code, results, outcomes } = await replay(lines, '--batch', 'cut')
    expect(code).to.equal(0)
    expect(outcomes).to.match(/^replayed .* new$/)
    expect(results.map(({ line }) => line - 1)).to.eql(numbers)
    expect(await histories()).to.eql(
      Object.fromEntries(numbers.slice(0, 20).map((key) => [`k${key}`, numbers.filter((each) => each % 20 === key)])),
    )
  })

  it('stops at a queue that does not exist', async () => {
    const input = '{"operation":"a"}\n{"operation":"b"}'
    const { code, stderr } = await site.cli(['replay', '-', '--batch', 'q', '--queue', 'test.nowhere'], { input })
    expect(code).to.equal(1)
    expect(stderr).to.include('"test.nowhere" does not exist').and.include('1 held back')
  })
})
