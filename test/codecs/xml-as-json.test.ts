import { expect } from 'chai'
import * as fc from 'fast-check'
import { z } from 'zod'
import { json, xml } from '../../src/codecs/index.js'
import { decodeJson, decodeXml } from './support.js'

// A generated type is a schema, its values, and what its absence from XML stands for, if anything.

const plain = { noNullPrototype: true }
// Few names, so that fields, wrappers and items often share one.
const NAMES = ['a', 'b', 'line', 'item']
const scalar = fc.constantFrom(
  { schema: z.string(), values: fc.constantFrom('x', '007', '1', 'true', '') },
  { schema: z.int(), values: fc.integer({ min: -1, max: 9 }) },
  { schema: z.number(), values: fc.constantFrom(0, 24.99, 1e21) },
  { schema: z.boolean(), values: fc.boolean() },
  { schema: z.enum(['1', 'false']), values: fc.constantFrom('1', 'false') },
  { schema: z.union([z.boolean(), z.int()]), values: fc.constantFrom(true, 0, 1) },
  { schema: z.coerce.bigint(), values: fc.constantFrom('0', '9007199254740993') },
  { schema: z.coerce.date(), values: fc.constant('2027-03-01') },
)

const listOf = (item) => ({
  schema: z.array(item.schema),
  values: fc.array(item.values, { maxLength: 3 }),
  item,
  absence: [],
})

const nullable = (type) =>
  // One element that is marked nil is null, so XML has no list of one null where the list itself may be null.
  type.item?.nullable
    ? type
    : {
        absence: null,
        ...type,
        schema: type.schema.nullable(),
        values: fc.option(type.values, { freq: 4 }),
        nullable: true,
      }

function objectOf(fields, make) {
  const each = (part) => Object.fromEntries(fields.map(([name, type, optional]) => [name, part(type, optional)]))
  const requiredKeys = fields.flatMap(([name, , optional]) => (optional ? [] : name))
  return {
    schema: make(each(({ schema }, optional) => (optional ? schema.optional() : schema))),
    values: fc.record(
      each(({ values }) => values),
      { requiredKeys, ...plain },
    ),
    fieldsOf: () => each((type, optional) => (optional ? { ...type, absence: undefined } : type)),
  }
}

function taggedUnionOf(fieldLists) {
  const tag = (kind) => ['kind', { schema: z.literal(kind), values: fc.constant(kind) }, false]
  const members = fieldLists.map((fields, kind) => objectOf([tag(kind), ...fields], z.object))
  return {
    schema: z.discriminatedUnion(
      'kind',
      members.map(({ schema }) => schema),
    ),
    values: fc.oneof(...members.map(({ values }) => values)),
    fieldsOf: ({ kind }) => members[kind].fieldsOf(),
  }
}

const { object } = fc.letrec((tie) => ({
  fields: fc.uniqueArray(fc.tuple(fc.constantFrom(...NAMES), tie('type'), fc.boolean()), {
    selector: ([name]) => name,
    minLength: 1,
    maxLength: 3,
  }),
  object: fc.tuple(tie('fields'), fc.constantFrom(z.object, z.object, z.strictObject)).map((args) => objectOf(...args)),
  type: fc.oneof(
    { maxDepth: 3 },
    scalar,
    tie('object'),
    tie('object').map(listOf),
    tie('type').map(listOf),
    tie('type').map(nullable),
    fc.tuple(tie('fields'), tie('fields')).map(taggedUnionOf),
  ),
}))

/** Every field within a value: its object, its name and its type. */
function placesIn(value, type) {
  if (Array.isArray(value)) return value.flatMap((item) => placesIn(item, type.item))
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(type.fieldsOf(value)).flatMap(([name, field]) =>
    name in value ? [{ holder: value, name, field }, ...placesIn(value[name], field)] : [],
  )
}

/** Writes only elements, and wraps every list. */
function wrapped(name, value, itemName) {
  if (value === null) return `<${name} xsi:nil="true"/>`
  if (typeof value !== 'object') return `<${name}>${value}</${name}>`
  const children = Array.isArray(value) ? value.map((item) => [itemName(name), item]) : Object.entries(value)
  return `<${name}>${children.map((child) => wrapped(...child, itemName)).join('')}</${name}>`
}

const WRITERS = {
  'the client'(value) {
    try {
      return xml.encodeRequest('op', value)
    } catch (error) {
      expect(error.message).to.include('a list of one empty item')
      return undefined
    }
  },
  Jackson: (value) => `<request>${wrapped('op', value, (name) => name)}</request>`,
  '.NET': (value) => `<request>${wrapped('op', value, () => 'line')}</request>`,
}

/** Each changes the value, and may return what makes it the JSON of the same meaning. */
const MISTAKES = {
  'no mistake': () => {},
  'one name misspelt'({ holder, name }) {
    holder[`${name}x`] = holder[name]
    delete holder[name]
  },
  'one field left out'({ holder, name, field }) {
    delete holder[name]
    return () => (holder[name] = field.absence)
  },
}

describe('XML for a generated schema', () => {
  let cases
  before(async () => {
    const withValues = object.chain((type) => fc.tuple(fc.constant(type), type.values, fc.nat()))
    cases = await fc.sample(withValues, { seed: 20, numRuns: 1000 })
  })

  for (const [writer, write] of Object.entries(WRITERS)) {
    for (const [mistake, make] of Object.entries(MISTAKES)) {
      it(`gives what JSON gives, or is refused: as ${writer} writes it, with ${mistake}`, () => {
        let [tried, accepted] = [0, 0]
        for (const [type, sample, index] of cases) {
          const value = structuredClone(sample)
          const places = placesIn(value, type)
          const place = places[index % places.length]
          // An element with nothing left in it is how XML writes an empty list, or no value.
          if (!place || (mistake === 'one field left out' && Object.keys(place.holder).length === 1)) continue
          tried++
          const fillIn = make(place)
          const body = write(value)
          fillIn?.()
          const result = body && xml.validate(decodeXml(body).value, type.schema)
          if (!result || result.issues) continue
          accepted++
          const text = JSON.stringify(value)
          expect(result, `${body} and ${text}`).to.deep.equal(json.validate(decodeJson(text).value, type.schema))
        }
        expect(tried).to.be.above(cases.length / 2)
        expect(accepted / tried).to.be.above(mistake === 'no mistake' ? 0.95 : 0.2)
      })
    }
  }
})
