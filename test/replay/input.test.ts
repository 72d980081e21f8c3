import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { expect } from 'chai'
import { lockHandlers } from '../../handlers/locks/index.js'
import { checkPaths } from './checking.js'

const pay = (cents, rest = {}) => JSON.stringify({ operation: 'pay', input: { to: 'Čeněk', cents }, ...rest })

describe("a replay's input", () => {
  let dir
  beforeEach(() => (dir = mkdtempSync(join(tmpdir(), 'reprise-input-'))))
  afterEach(() => rmSync(dir, { recursive: true }))
  function checkText(content, rules) {
    writeFileSync(join(dir, 'in.jsonl'), content)
    return checkPaths([join(dir, 'in.jsonl')], rules)
  }
  const idsOf = async (content, rules) => (await checkText(content, rules)).lines.map(({ id }) => id)

  it('gives ids that no release may change', async () => {
    expect(await idsOf(`${pay(1)}\n${pay(1)}`)).to.eql(['b:2YVCR2v4wtzbebah_RvA:1', 'b:2YVCR2v4wtzbebah_RvA:2'])
  })

  it('keeps ids when other lines come and go, or keys and spacing change', async () => {
    const [first, second, twin] = await idsOf([pay(1), pay(2), pay(1)].join('\n'))
    const respelt = '{ "input": {"cents": 1.0, "to": "\\u010ceněk"}, "key": 5, "operation": "pay" }'
    const edited = await idsOf([pay(9), respelt, pay(3), pay(1), pay(2, { onBehalfOf: 4 })].join('\n'))
    expect([edited[1], edited[3]]).to.eql([first, twin])
    expect(new Set([...edited, second]).size).to.equal(6)
    expect(await idsOf(pay(1), { batch: 'other' })).not.to.include(first)
  })

  it('reads the same however the file was saved', async () => {
    const lines = Array.from({ length: 3000 }, (_, index) => pay(index))
    const clean = await idsOf(lines.join('\n'))
    for (const content of [
      `\uFEFF${lines.join('\r\n')}\r\n`,
      `\n \n${lines.join('\t\n\n\uFEFF')}\n\n`,
      lines.join('\r'),
      Buffer.from(`\uFEFF${lines.join('\r\n')}`, 'utf16le'),
    ]) {
      expect(await idsOf(content)).to.eql(clean)
    }
  })

  it('counts equal lines across a long input', async () => {
    const ids = await idsOf(Array.from({ length: 6000 }, (_, index) => pay(index % 3000)).join('\n'))
    expect(ids.slice(3000)).to.eql(ids.slice(0, 3000).map((id) => id.replace(/:1$/, ':2')))
    expect(new Set(ids).size).to.equal(6000)
  })

  it('counts a CRLF as one line end, also across two reads', async () => {
    expect((await checkText(`${' '.repeat(65_535)}\r\n${pay(1)}`)).lines[0].number).to.equal(2)
  })

  for (const [line, cause] of [
    ['{"operation":"pay",', 'Invalid JSON at column 20'],
    ['{"xml":"<request><a xsi:nil=\\"yes\\"/></request>"}', 'xsi:nil must be true or false'],
    ['{"operation":"pay","onbehalfof":3}', 'onbehalfof'],
    ['{"operation":"pay","id":""}', '"id": must be text of 1 to 255 bytes'],
    ['{"operation":"pay","onBehalfOf":-1}', "user's number"],
    [pay(1, { headers: { resend: true } }), 'Leave out the header "resend"'],
    [pay(1, { headers: { 'sent-at': 5 } }), 'Leave out the header "sent-at"'],
    [pay(1, { timestamp: 5 }), 'belong to a journal line'],
    [pay(1, { contentType: 'text/xml' }), '"input" is sent as JSON'],
    ['{"input":{}}', 'Give "operation"'],
    ['{"xml":"<request><a></request>"}', 'Invalid XML'],
    ['{"xml":"<request><a/></request>","input":{}}', 'not both'],
    ['{"xml":"<request><a/></request>","operation":"b"}', 'the XML asks for "a"'],
    ['{"operation":"general-lock","input":{"id":"x"}}', 'Invalid input for general-lock'],
    ['{"operation":"general-lock","input":{"id":1,"lock":true,"timeout":-1}}', 'timeout'],
    [pay('x'.repeat(1000)), 'the limit is 1000'],
    [pay(2, { id: 'first' }), 'An earlier line has the id "first"'],
    [Buffer.from('{"operation":"pay","input":"\xe8"}', 'latin1'), 'not valid UTF-8'],
  ] as const) {
    it(`names the file and line for: ${cause}`, async () => {
      const content = Buffer.concat([Buffer.from(`${pay(1, { id: 'first' })}\n\n`), Buffer.from(line)])
      const { error, warnings } = await checkText(content, { handlers: lockHandlers() })
      expect(error).to.equal('1 line is broken. Nothing was sent.')
      expect(warnings[0]).to.include('in.jsonl:3: ').and.include(cause)
    })
  }

  it('refuses an endless line without reading it all', async () => {
    expect((await checkText('x'.repeat(3e6))).error).to.include('in.jsonl:1: the line has over')
  })

  it('explains a JSON list, and points out an empty file', async () => {
    expect((await checkText(`[\n${pay(1)}\n]`)).error).to.include('in.jsonl:1: Give one object per line')
    expect((await checkText('\n')).warnings[0]).to.include('the input is empty')
  })

  it('refuses a file that is named twice, whose lines would run twice', async () => {
    await checkText(pay(1))
    expect((await checkPaths([dir, `${dir}/./in.jsonl`])).error).to.include('in.jsonl is named twice')
  })

  it('points out a batch name that no line takes its id from', async () => {
    expect((await checkText(pay(1, { id: 'own' }))).warnings).to.eql([
      '--batch has no effect: every line has its own id.',
    ])
    expect((await checkText(`${pay(1, { id: 'own' })}\n${pay(1)}`)).warnings).to.eql([])
  })

  it('needs ids or a batch name', async () => {
    expect((await checkText(pay(1), { batch: undefined })).error).to.include('--batch NAME')
    expect(await idsOf(pay(1, { id: 17 }), { batch: undefined })).to.eql(['17'])
  })

  it("takes a line's key, else its operation's own in either format", async () => {
    const lock = (id, rest) => JSON.stringify({ operation: 'general-lock', input: { id }, ...rest })
    const asXml = JSON.stringify({ xml: '<request><admin-unlock id="007"/></request>' })
    const content = [lock(7), asXml, lock(8), lock(9, { key: 'k' }), pay(1)].join('\n')
    const keys = (await checkText(content, { handlers: lockHandlers() })).lines.map(({ key }) => key)
    expect(keys[0]).to.be.a('string').and.equal(keys[1]).and.not.equal(keys[2])
    expect(keys.slice(3)).to.eql(['k', undefined])
  })

  it("takes a folder's files in natural order, and says what it left out", async () => {
    for (const name of ['10.xml', '2.XML', '.hidden.xml', 'notes.txt']) {
      writeFileSync(join(dir, name), '<request><a/></request>')
    }
    const { lines, warnings } = await checkPaths([dir])
    expect(lines.map(({ file }) => basename(file))).to.eql(['2.XML', '10.xml'])
    expect(warnings[0]).to.include('left out 1 ')
  })
})
