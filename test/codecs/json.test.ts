import { expect } from 'chai'
import { z } from 'zod'
import { json, toJson } from '../../src/codecs/index.js'
import { decodeJson, failureOf } from './support.js'

describe('reading JSON', () => {
  it('reads an empty body as no fields', () => {
    for (const body of ['', ' \r\n', '\uFEFF']) expect(decodeJson(body)).to.deep.equal(decodeJson('{}'))
    expect(json.encodeRequest('op', undefined)).to.equal('{}')
  })

  const refusals = [
    ['{"a":1,"\\u0061":2}', 'column 8: the key "a" appears twice'],
    ['{"a":1,}', 'column 8: expected a key in double quotes, found "}"'],
    ['{\r\n"a" 1}', 'line 2, column 5: expected ":"'],
    ['[1 2]', 'expected "," or "]", found "2"'],
    ['[1,', 'expected a value, found the end of the body'],
    ['{} {}', 'expected the end of the body'],
    ['NaN', 'expected a value'],
    ['"a', 'a string is never closed'],
    ['"a\nb"', 'U+000A must be escaped'],
    ['"C:\\dir"', 'column 4: a backslash starts no valid escape'],
    ['"\\ud800"', 'half of a surrogate pair'],
  ]
  for (const [body, cause] of refusals) {
    it(`refuses ${JSON.stringify(body)}`, () => {
      expect(failureOf(() => decodeJson(body)))
        .to.match(/^400 /)
        .and.include(cause)
    })
  }

  it('allows nesting up to the limit, and no further', () => {
    expect(decodeJson('['.repeat(64) + ']'.repeat(64)).value).to.have.length(1)
    expect(failureOf(() => decodeJson('['.repeat(65) + ']'.repeat(65)))).to.match(/^413 /)
    expect(failureOf(() => decodeJson('{"a":'.repeat(200_000)))).to.match(/^413 /)
  })

  it('keeps __proto__ an ordinary key, in and out', () => {
    const body = '{"__proto__":{"admin":true}}'
    const { value } = decodeJson(body)
    expect(value.admin).to.equal(undefined)
    expect(toJson(value)).to.equal(body)
  })

  it('converts nothing for a schema', () => {
    expect(json.validate('5', z.int()).issues).to.have.length(1)
    expect(json.validate(5, z.int())).to.deep.equal({ value: 5 })
  })
})

describe('writing JSON', () => {
  it('writes entities, dates, bigints and shared objects, and leaves undefined out', () => {
    class Account {
      id = 2n ** 63n
      opened = new Date(0)
      closed = null
      note = undefined
    }
    const account = new Account()
    const written = '{"id":"9223372036854775808","opened":"1970-01-01T00:00:00.000Z","closed":null}'
    expect(toJson([account, account])).to.equal(`[${written},${written}]`)
    expect(json.encodeReply('op', undefined)).to.equal('null')
  })

  it('throws for what JSON.stringify would lose, and names the place', () => {
    const cycle = []
    cycle.push(cycle)
    const lossy = [NaN, -Infinity, new Map(), new Set(), () => 1, Symbol(), new Date(NaN), new Error('x'), /x/]
    for (const value of [...lossy, Promise.resolve(), new Uint8Array(1), [undefined], cycle, { toJSON: () => NaN }]) {
      expect(() => toJson({ a: [{ b: value }] })).to.throw(TypeError, '(at a.0.b')
    }
  })

  it('writes the general error body', () => {
    expect(json.encodeError('x', 'a"b')).to.equal('{"error":{"code":"x","message":"a\\"b"}}')
    expect(json.decodeReply(Buffer.from(json.encodeError('x', 'ž')))).to.deep.equal({
      error: { code: 'x', message: 'ž' },
    })
  })
})
