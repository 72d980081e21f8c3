import { expect } from 'chai'
import { xml } from '../../src/codecs/index.js'

const nil = 'xsi:nil="true" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'

describe('writing XML', () => {
  it('writes the replies of general-lock', () => {
    expect(xml.encodeReply('general-lock', { id: '7', 'doc-type': '', lock: 'true', status: 'ok' })).to.equal(
      '<response><general-lock id="7" doc-type="" lock="true" status="ok"/></response>',
    )
    const failure = { type: 'error', descr: 'Chyba', error: { code: 'unavailable', descr: 'Away' } }
    const body = xml.encodeReply('general-lock', failure)
    expect(body).to.equal(
      '<response><general-lock type="error" descr="Chyba"><error code="unavailable" descr="Away"/></general-lock></response>',
    )
    expect(xml.decodeReply(Buffer.from(body))).to.deep.equal(failure)
  })

  const replies: Record<string, [unknown, string]> = {
    nothing: [undefined, '<op/>'],
    null: [null, '<op/>'],
    'a scalar': [5, '<op>5</op>'],
    'a list': [[1, { a: true }], '<op><item>1</item><item a="true"/></op>'],
    'fields without a value': [{ a: undefined, b: null, c: [] }, '<op/>'],
    'attributes before elements': [{ a: { b: 1 }, c: ['x', 'y'], d: 0 }, '<op d="0"><a b="1"/><c>x</c><c>y</c></op>'],
    'lists in a list': [{ m: [[1, 2], []] }, '<op><m><item>1</item><item>2</item></m><m/></op>'],
    'null in a list': [{ a: [null, 1] }, `<op><a ${nil}/><a>1</a></op>`],
    'a Date and a bigint': [
      { a: new Date(0), b: 2n ** 63n },
      '<op a="1970-01-01T00:00:00.000Z" b="9223372036854775808"/>',
    ],
    'text beside attributes': [{ '#text': ' ', in: 'CZK' }, '<op in="CZK">&#32;</op>'],
    'markup as text': [{ a: '"<&>\t\r\n' }, '<op a="&quot;&lt;&amp;&gt;&#9;&#13;&#10;"/>'],
  }
  for (const [what, [value, element]] of Object.entries(replies)) {
    it(`writes ${what}`, () => expect(xml.encodeReply('op', value)).to.equal(`<response>${element}</response>`))
  }

  it('keeps null and the empty list in a request', () => {
    expect(xml.encodeRequest('op', { a: null, b: [] })).to.equal(`<request><op><a ${nil}/><b/></op></request>`)
  })

  it('throws for what XML cannot carry', () => {
    for (const text of ['\0', 'a\x1Bb', '\uD800', '\uFFFF']) {
      expect(() => xml.encodeReply('op', { note: text })).to.throw(TypeError, /character U\+\w{4} \(in note\)/)
      expect(() => xml.encodeReply('op', [text])).to.throw(TypeError)
    }
    for (const name of ['', 'a b', '1st', 'a:b', 'xmlns', 'a="1" b']) {
      expect(() => xml.encodeReply('op', { [name]: 1 })).to.throw(TypeError, 'as a name')
      expect(() => xml.encodeRequest(name, {})).to.throw(TypeError, 'as a name')
    }
    expect(() => xml.encodeReply('op', { a: [new Map()] })).to.throw(TypeError, 'Map (at a.0)')
    expect(() => xml.encodeReply('op', { '#text': 'x', a: {} })).to.throw(TypeError, '#text')
    for (const item of ['', ' ', {}, []]) {
      expect(() => xml.encodeRequest('op', { a: [item] })).to.throw(TypeError, 'a list of one empty item')
    }
  })

  it('writes an error whatever its text', () => {
    const body = xml.encodeError('bad-request', 'a\0<\uDC00😀')
    expect(body).to.equal('<response><error code="bad-request" descr="a\uFFFD&lt;\uFFFD😀"/></response>')
    expect(xml.decodeReply(body)).to.deep.equal({ error: { code: 'bad-request', message: 'a\uFFFD<\uFFFD😀' } })
  })

  it('reads back the deepest reply that it writes', () => {
    let value: unknown = 'x'
    for (let depth = 0; depth < 1000; depth++) value = { a: value }
    expect(JSON.stringify(xml.decodeReply(xml.encodeReply('op', value)))).to.equal(JSON.stringify(value))
    expect(() => xml.encodeReply('op', { a: value })).to.throw(TypeError, 'levels of nesting')
  })
})
