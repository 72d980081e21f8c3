import { expect } from 'chai'
import * as fc from 'fast-check'
import { z } from 'zod'
import { Failure } from '../../src/core/failure.js'
import { json, xml } from '../../src/codecs/index.js'
import { decodeJson, decodeXml, inputOf } from './support.js'

const holds = (arbitrary, predicate, numRuns = 1000) =>
  fc.assert(
    fc.property(arbitrary, (value) => void predicate(value)),
    { seed: 20, numRuns },
  )

const awkward = fc.constantFrom(
  ...Array.from('<>&"\' \t\r\n;#]\x85\u2028\uFEFF😀'),
  ']]>',
  '&amp;',
  '<!--',
  '007',
  'true',
)
const character = fc
  .string({ unit: 'binary', minLength: 1, maxLength: 1 })
  .filter((one) => one >= ' ' && !/[\uFFFE\uFFFF]/.test(one))
const text = fc.string({ unit: fc.oneof(awkward, character) })

/** A valid body with a few pieces cut out or put in. */
const damaged = (body, pieces) =>
  fc
    .array(fc.tuple(fc.nat(body.length), fc.nat(3), fc.constantFrom('', ...pieces)), { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce((done, [at, cut, piece]) => done.slice(0, at) + piece + done.slice(at + cut), body))

/** The value, or the Failure. Anything else that is thrown fails the test. */
function outcome(decode, body) {
  try {
    return decode(body).value
  } catch (error) {
    if (error instanceof Failure && [400, 413].includes(error.status)) return error
    throw error
  }
}

describe('any body', () => {
  it('carries any text there and back', async () => {
    await holds(text, (one) => {
      const value = { a: one, b: { c: one }, d: [one, one], e: { f: '', '#text': `${one} ` } }
      for (const codec of [xml, json]) {
        expect(codec.decode(Buffer.from(codec.encodeRequest('op', value)), undefined, 64).value).to.deep.equal(value)
        expect(codec.decodeReply(Buffer.from(codec.encodeReply('op', value)))).to.deep.equal(value)
      }
    })
  })

  it('carries typed input through XML to its schema', async () => {
    const row = z.object({ s: z.string().nullable(), n: z.number().nullish(), b: z.boolean() })
    const schema = z.object({ rows: z.array(row), ints: z.array(z.int().nullable()).optional() })
    const number = fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((one) => one + 0)
    const options = { noNullPrototype: true }
    const rows = fc.array(fc.record({ s: fc.option(text), n: fc.option(number), b: fc.boolean() }, options), {
      maxLength: 3,
    })
    const ints = fc.array(fc.option(fc.maxSafeInteger()), { maxLength: 3 })
    await holds(fc.record({ rows, ints }, options), (value) => {
      expect(xml.validate(decodeXml(xml.encodeRequest('op', value)).value, schema)).to.deep.equal({ value })
    })
  })

  it('gives a value, 400 or 413 for any bytes', async () => {
    await holds(fc.uint8Array(), (bytes) => [decodeXml, decodeJson].map((decode) => outcome(decode, bytes)))
    const body = `<?xml version="1.0"?><request><op a="1" n:b='&lt;'><c>x<![CDATA[y]]></c><!--z--><c/><?p q?></op></request>`
    const pieces = [
      ...Array.from(`<>/&;"'=:!?-[] \n\0\u00A0\uFEFF\u1680`),
      '<c>',
      '</c>',
      '<c/>',
      '&#10;',
      'constructor',
      '__proto__',
    ]
    await holds(damaged(body, pieces), (one) => outcome(decodeXml, one), 10_000)
  })

  it('agrees with JSON.parse on what is JSON', async () => {
    const body = '{"aaaa": [1, -2.5, true, null], "bbbbbbbbb": {"c": "d\\n\\u00e9"}}'
    const agrees = (one) => {
      let parsed
      try {
        parsed = JSON.parse(one)
      } catch {
        return expect(outcome(decodeJson, one)).to.be.instanceOf(Failure)
      }
      return expect(outcome(decodeJson, one)).to.deep.equal(parsed)
    }
    await holds(damaged(body, Array.from('{}[],:"\\ \n\t0.e-+x')), agrees, 5000)
  })

  // Work that grew with the square of the size would outlast the timeout.
  it('is read whole at 1 MiB, whatever its shape', () => {
    const many = (count, piece) => Array.from({ length: count }, (_, index) => piece(index)).join('')
    const size = 2 ** 20
    expect(Object.keys(inputOf(`<op${many(100_000, (n) => ` a${n}=""`)}/>`))).to.have.length(100_000)
    expect(inputOf(`<op>${'<a/>'.repeat(size / 4)}</op>`).a).to.have.length(size / 4)
    expect(inputOf(`<op>${'&#65;'.repeat(200_000)}</op>`)).to.have.length(200_000)
    expect(inputOf(`<op>${']<!---->'.repeat(size / 8)}</op>`)).to.have.length(size / 8)
    expect(inputOf(`<op a="1"${' '.repeat(size)}/>`)).to.deep.equal({ a: '1' })
    expect(xml.validate(inputOf(`<op>1${'0'.repeat(size)}x</op>`), z.number()).issues).to.have.length(1)
    expect(decodeJson(`"${'\\n'.repeat(size / 2)}"`).value).to.have.length(size / 2)
    expect(decodeJson(`1.${'0'.repeat(size)}`).value).to.equal(1)
  })
})
