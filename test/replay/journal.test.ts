import { execFileSync } from 'node:child_process'
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect } from 'chai'
import { codecFor } from '../../src/codecs/index.js'
import { Journal } from '../../src/worker/journal.js'
import { failureOf } from '../client/scripted.js'
import { checkPaths } from './checking.js'

const entry = (id, processedAt = '2027-01-01T00:00:00.000001Z', content = '{}', contentType = 'application/json') => ({
  message: { content: Buffer.from(content), properties: { contentType, headers: { tenant: 'x', 'x-death': [] } } },
  id,
  operation: 'op',
  login: 'alice',
  sender: 5,
  user: 5,
  ticket: undefined,
  status: 200,
  processedAt,
})

describe('a journal', () => {
  let dir
  beforeEach(() => (dir = mkdtempSync(join(tmpdir(), 'reprise-journal-'))))
  afterEach(() => rmSync(dir, { recursive: true }))
  const firstFile = () => join(dir, readdirSync(dir)[0])
  const read = (rules = {}) => checkPaths([dir], { direct: true, batch: undefined, ...rules })
  async function write(...entries) {
    const journal = await Journal.open(dir)
    await Promise.all(entries.map((each) => journal.append(each)))
    await journal.close()
  }

  it('is private, and gives back sender, user, ticket and own headers', async () => {
    await write({ ...entry('a'), user: 9, ticket: 't' })
    expect(statSync(firstFile()).mode & 0o777).to.equal(0o600)
    const [line] = (await read()).lines
    expect(line).to.deep.include({ id: 'a', onBehalfOf: 9, ticket: 't', headers: { tenant: 'x' } })
    expect(line.recorded).to.include({ login: 'alice', sender: 5, status: 200 })
  })

  it('gives every body back with the same fingerprint', async () => {
    const bodies = [
      ['{\r\n "b": 1.50, "a": ["\\n", "\uFFFD\u2028", 1e3, -0]\n}', 'Application/Vnd.x+JSON'],
      ['\uFEFF{"a":1}', 'application/json'],
      ['', 'application/json'],
      ['null', 'application/json'],
      ['{"a":"č"}', 'application/json; charset=windows-1250'],
      [Buffer.from('\uFEFF{"a":"č"}', 'utf16le'), 'application/json'],
      ['\uFEFF<request>\r\n<op a="č\uFFFD"/></request>', 'text/xml'],
      ['<?xml version="1.0" encoding="windows-1250"?><request><op a="č"/></request>', 'text/xml'],
      [Buffer.from('<request><op a="\xe8"/></request>', 'latin1'), 'text/xml; charset=windows-1250'],
    ]
    await write(...bodies.map(([content, type], index) => entry(`${index}`, undefined, content, type)))
    const print = (content, type) => codecFor(type).decode(Buffer.from(content), type, 64).fingerprint
    const { lines } = await read()
    expect(lines.map((line) => print(line.content, line.contentType))).to.eql(bodies.map((body) => print(...body)))
  })

  it("merges workers' files by the microsecond, and filters by time", async () => {
    const at = (micros) => `2027-01-01T00:00:00.00000${micros}Z`
    await write(entry('c', at(3)), entry('d', at(3)), entry('a', at(1)))
    await write(entry('b', at(2)), entry('e', at(4)))
    const ids = async (rules) => (await read(rules)).lines.map(({ id }) => id).join('')
    const start = Date.parse(at(0)) * 1000
    expect(await ids()).to.equal('abcde')
    expect(await ids({ since: start + 2, until: start + 4 })).to.equal('bcd')
    expect(await ids({ operations: ['other'] })).to.equal('')
  })

  for (const tail of ['{"ti', '{"time":"2027","input":"\xc4', '\0\0\0\0']) {
    it(`passes over the torn last line ${JSON.stringify(tail)}, but not over one in the middle`, async () => {
      await write(entry('a'))
      appendFileSync(firstFile(), tail, 'latin1')
      const { lines, warnings } = await read()
      expect(lines).to.have.length(1)
      expect(warnings[0]).to.include('.jsonl:2: left out')
      appendFileSync(firstFile(), '\n')
      expect((await read()).error).to.include('1 line is broken')
    })
  }

  it('is not sent by the broker', async () => {
    await write(entry('a'))
    expect((await read({ direct: false })).error).to.include('add --direct')
  })

  it('rejects on a full disk, and leaves no half line behind', async () => {
    const script = `const { Journal } = await import('./src/worker/journal.ts')
      process.on('SIGXFSZ', () => {})
      const journal = await Journal.open(process.argv[1])
      for (const [id, size] of [['a', 1], ['b', 3e6], ['c', 1]]) {
        const message = { content: Buffer.from('1'.repeat(size)), properties: {} }
        await journal.append({ id, message }).catch((error) => console.log(id, error.code))
      }`
    const command = 'ulimit -f 2000; exec "$0" --import=tsx --input-type=module -e "$1" "$2"'
    expect(String(execFileSync('sh', ['-c', command, process.execPath, script, dir]))).to.equal('b EFBIG\n')
    const lines = readFileSync(firstFile(), 'utf8').trimEnd().split('\n')
    expect(lines.map((line) => JSON.parse(line).id)).to.eql(['a', 'c'])
    expect((await failureOf(Journal.open(firstFile()))).message).to.include('Cannot write a journal in')
  })
})
