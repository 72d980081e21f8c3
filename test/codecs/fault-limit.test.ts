import { expect } from 'chai'
import { z } from 'zod'
import { json, xml } from '../../src/codecs/index.js'
import { decodeJson, handWritten, inputOf } from './support.js'

const tenOf = (value) => Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`f${index}`, value]))
const row = z.object(tenOf(z.string()))
const listOf = (item) => z.object({ a: z.array(item) })
const inJson = (item, count, schema) =>
  json.validate(decodeJson(`{"a":[${Array(count).fill(item).join()}]}`).value, schema)
const inXml = (item, count, schema) => xml.validate(inputOf(`<op>${item.repeat(count)}</op>`), schema)

/** The same types, in a schema that must not run: its report is what takes the memory. */
const unreached = (schema) => ({
  '~standard': { ...schema['~standard'], validate: () => expect.fail('The schema was run') },
})

describe('an input with very many faults', () => {
  const TOO_MANY = { message: 'The input has more than 10000 faults' }

  it('is refused before its schema runs, with the first fault', () => {
    expect(inJson('{}', 333_333, unreached(listOf(row))).issues).to.deep.equal([
      { message: 'f0 is missing', path: ['a', 0] },
      TOO_MANY,
    ])
    expect(inXml('<a/>', 250_000, unreached(listOf(row))).issues).to.deep.equal([
      { message: 'Expected string, found nothing', path: ['a', 0, 'f0'] },
      TOO_MANY,
    ])
  })

  it('is so whatever its items are', () => {
    for (const item of [row, z.union([row, row.extend({ n: z.int() })]), z.object(tenOf(z.coerce.number()))]) {
      for (const text of ['{"x":0}', '1', '[]'])
        expect(inJson(text, 20_000, unreached(listOf(item))).issues[1]).to.eql(TOO_MANY)
      for (const text of ['<a x=""/>', '<a>1</a>'])
        expect(inXml(text, 20_000, unreached(listOf(item))).issues[1]).to.eql(TOO_MANY)
    }
  })

  it("has the schema's own report up to the limit", () => {
    expect(inJson('{}', 1000, listOf(row)).issues).to.have.length(10_000)
    expect(inXml('<a/>', 1000, listOf(row)).issues).to.have.length(10_000)
    expect(inJson('{}', 1001, listOf(row)).issues).to.have.length(2)
  })

  it('is known by its empty objects where the schema does not state its fields', () => {
    for (const schema of [handWritten(undefined), listOf(z.preprocess((value) => value, row))]) {
      expect(inJson('{}', 10_001, unreached(schema)).issues).to.deep.equal([
        { message: "The input's lists have more than 10000 empty objects" },
      ])
    }
  })

  it('is not what a large valid input is taken for', () => {
    const item = z.object({
      n: z.int().catch(0),
      id: z.coerce.string(),
      any: z.unknown().optional(),
      meta: z.object({}),
    })
    for (const schema of [listOf(item), handWritten(listOf(item)['~standard'].validate)]) {
      expect(inJson('{"n":"x","id":1,"meta":{}}', 30_000, schema).value.a).to.have.length(30_000)
    }
    expect(inXml('<a n="x" id="1" meta=""/>', 30_000, listOf(item)).value.a).to.have.length(30_000)
  })
})
