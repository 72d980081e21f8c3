import { expect } from 'chai'
import { z } from 'zod'
import { xml } from '../../src/codecs/index.js'
import { fromXml, handWritten, inputOf } from './support.js'

const o = z.strictObject
const deposit = o({ account: z.string(), cents: z.int().positive() })
const line = o({ sku: z.string(), count: z.int() })
const tree = o({
  n: z.int(),
  get kids() {
    return z.array(tree)
  },
})
const shape = z.discriminatedUnion('kind', [
  o({ kind: z.literal('a'), v: z.string() }),
  o({ kind: z.literal(2), v: z.int() }),
])

const accepted = {
  'text that looks like a number': ['<op account="007" cents="5"/>', deposit, { account: '007', cents: 5 }],
  'elements for attributes': ['<op><account>1</account><cents> +05 </cents></op>', deposit, { account: '1', cents: 5 }],
  decimals: ['<op a="0.10" b="-1.5e3"/>', o({ a: z.number(), b: z.number() }), { a: 0.1, b: -1500 }],
  booleans: ['<op a="true" b="False" c="1"/>', z.record(z.string(), z.boolean()), { a: true, b: false, c: true }],
  'a list of one': ['<op><l sku="1" count="2"/></op>', o({ l: z.array(line) }), { l: [{ sku: '1', count: 2 }] }],
  'lists of scalars': [
    '<op><a>1</a><b>2</b></op>',
    o({ a: z.array(z.int()), b: z.array(z.string()) }),
    { a: [1], b: ['2'] },
  ],
  'absent and empty lists': ['<op><b/></op>', o({ a: z.array(line), b: z.array(z.string()) }), { a: [], b: [] }],
  'an absent optional list': [
    '<op/>',
    o({ a: z.array(line).optional(), b: z.array(z.int()).default([1]) }),
    { b: [1] },
  ],
  'lists in a list': ['<op><m><item>1</item></m></op>', o({ m: z.array(z.array(z.int())) }), { m: [[1]] }],
  'a tuple': ['<op><t>1</t><t>2</t></op>', o({ t: z.tuple([z.string(), z.int()]) }), { t: ['1', 2] }],
  'an empty object': ['<op><a>\n</a></op>', o({ a: o({ b: z.int().optional() }) }), { a: {} }],
  nulls: [
    '<op a="" c="3"><d xsi:nil="1"/></op>',
    z.record(z.enum(['a', 'b', 'c', 'd']), z.int().nullable()),
    { a: null, b: null, c: 3, d: null },
  ],
  'empty text that may be null': ['<op a=""/>', o({ a: z.string().nullable() }), { a: '' }],
  'text where a union allows it': ['<op a="5"/>', o({ a: z.union([z.int(), z.string()]) }), { a: '5' }],
  'a number where the text will not do': ['<op a="5"/>', o({ a: z.union([z.email(), z.int()]) }), { a: 5 }],
  'a number before a boolean': ['<op a="1"/>', o({ a: z.union([z.boolean(), z.int()]) }), { a: 1 }],
  'a tagged union': [
    '<op><s kind="a" v="1"/><s kind="2" v="1"/></op>',
    o({ s: z.array(shape) }),
    {
      s: [
        { kind: 'a', v: '1' },
        { kind: 2, v: 1 },
      ],
    },
  ],
  'a union of objects': [
    '<op b="1"/>',
    z.union([z.object({ a: z.array(z.int()) }), z.object({ b: z.int() })]),
    { b: 1 },
  ],
  'an intersection': [
    '<op a="1" b="true"/>',
    z.object({ a: z.int() }).and(z.object({ b: z.boolean() })),
    { a: 1, b: true },
  ],
  recursion: ['<op n="1"><kids n="2"/></op>', tree, { n: 1, kids: [{ n: 2, kids: [] }] }],
  'text for a type that is not stated': [
    '<op a="1" b="1"/>',
    o({ a: z.custom(Boolean), b: z.int() }),
    { a: '1', b: 1 },
  ],
  'a bigint': ['<op a="9007199254740993"/>', o({ a: z.coerce.bigint() }), { a: 9007199254740993n }],
  'a blank optional date or bigint as absent': [
    '<op due="" cents=" "/>',
    o({ due: z.coerce.date().optional(), cents: z.coerce.bigint().optional() }),
    {},
  ],
  'a blank nullable date as null': ['<op due=""/>', o({ due: z.coerce.date().nullable() }), { due: null }],
  'anything for a schema with a fallback': ['<op a="x"/>', o({ a: z.int().catch(3) }), { a: 3 }],
  'null in any letter case': ['<op><a xsi:nil="True"/></op>', o({ a: z.string().nullable() }), { a: null }],
  'xsi: and xml: attributes as no fields': [
    '<op xsi:schemaLocation="urn:a a.xsd"><to xsi:type="Company"><name xml:lang="cs">A</name></to></op>',
    o({ to: o({ name: z.string(), type: z.string().optional() }) }),
    { to: { name: 'A' } },
  ],
  'a date beside a number': [
    '<op a="1970-01-01" b="1"/>',
    o({ a: z.coerce.date(), b: z.int() }),
    { a: new Date(0), b: 1 },
  ],
  'a whole input that is a number': ['<op>5</op>', z.int(), 5],
  'a whole input that is empty text': ['<op/>', z.string(), ''],
  'a whole input that is a list': ['<op><item>5</item></op>', z.array(z.int()), [5]],
}

const refused = {
  'text for a number': ['<op account="1" cents="0x10"/>', deposit, /^cents: .*expected number, received string/],
  'nothing for a number': ['<op account="1" cents=""/>', deposit, /^cents: .*expected number, received string/],
  'a number out of range': ['<op account="1" cents="-5"/>', deposit, /^cents: Too small/],
  'digits that are too short a text': ['<op a="12"/>', o({ a: z.string().min(3) }), /^a: Too small/],
  'a missing field': ['<op cents="5"/>', deposit, /^account: .*received undefined/],
  'an unknown field': ['<op account="1" cents="5" x="1"/>', deposit, /Unrecognized key: "x"/],
  'a repeated field': ['<op cents="5"><account/><account/></op>', deposit, /^account: .*received array/],
  'a fault within a list of one': ['<op><l sku="1" count="x"/></op>', o({ l: z.array(line) }), /^l\.0\.count: /],
  'a fault within a tagged union': ['<op kind="2" v="x"/>', shape, /^v: .*expected number/],
  'an integer that would be rounded': ['<op a="9007199254740993"/>', o({ a: z.number() }), /^a: /],
  'a decimal that would be rounded': ['<op a="1.00000000000000000001"/>', o({ a: z.int() }), /^a: /],
  'a number for a type that is not stated': ['<op a="1"/>', o({ a: z.custom((value) => value === 1) }), /^a: /],
  'an absent bigint': ['<op/>', o({ cents: z.coerce.bigint() }), /^cents: /],
  'a boolean for a bigint': ['<op cents="true"/>', o({ cents: z.coerce.bigint() }), /^cents: /],
  'nothing for a bigint': ['<op cents=""/>', o({ cents: z.coerce.bigint() }), /^cents: Expected bigint, found ""/],
  'digits for a date': ['<op due="20270301"/>', o({ due: z.coerce.date().optional() }), /^due: /],
  'null for a date': ['<op><due xsi:nil="true"/></op>', o({ due: z.coerce.date() }), /^due: .*found xsi:nil/],
  'what a coercing number makes 0 of': ['<op a=""/>', o({ a: z.coerce.number() }), /^a: Expected number, found ""/],
  'what a coercing boolean makes true of': ['<op a="no"/>', o({ a: z.coerce.boolean() }), /^a: .*found "no"/],
  'an absent nullable field beside an unknown name': [
    '<op limt="5"/>',
    z.object({ limit: z.int().nullable() }),
    /limit is missing, and the name limt is unknown/,
  ],
  'what fits two members of a union': [
    '<op a="1" b="2"/>',
    z.union([o({ a: z.int(), b: z.string() }), o({ a: z.string(), b: z.int() })]),
    /several members of a union/,
  ],
}

describe('validating XML', () => {
  for (const [what, [element, schema, value]] of Object.entries(accepted)) {
    it(`accepts ${what}`, async () => expect(await fromXml(element, schema)).to.deep.equal(value))
  }
  for (const [what, [element, schema, issue]] of Object.entries(refused)) {
    it(`refuses ${what}`, async () => {
      for (const one of [schema, schema.refine(async () => true)]) {
        const issues = await fromXml(element, one)
        expect(issues).to.have.length(1)
        expect(issues[0]).to.match(issue)
      }
    })
  }

  it('converts before a coercing schema can misread', async () => {
    expect(await fromXml('<op a="false"/>', o({ a: z.coerce.boolean() }))).to.deep.equal({ a: false })
    expect(await fromXml('<op><a>9007199254740993</a></op>', o({ a: z.array(z.coerce.number()) }))).to.deep.equal([
      'a.0: The number 9007199254740993 cannot be held exactly',
    ])
  })

  it('takes a blank optional number for absent', async () => {
    expect(await fromXml('<op a="" b=""/>', o({ a: z.int().default(3), b: z.string().optional() }))).to.deep.equal({
      a: 3,
      b: '',
    })
  })

  it('reads text alone as #text where the schema has attributes beside it', async () => {
    const price = o({ '#text': z.number(), in: z.string().optional() })
    expect(await fromXml('<op><p>5</p></op>', o({ p: price }))).to.deep.equal({ p: { '#text': 5 } })
  })

  it('gives a fresh and equal input each time', () => {
    const schema = o({ lines: z.array(line), a: z.array(z.int()), b: z.array(z.int()) })
    const decoded = inputOf('<op><lines><line sku="a" count="1"/></lines></op>')
    for (let attempt = 0; attempt < 2; attempt++) {
      // Zod would copy the value, and so hide anything shared.
      const passesOn = { '~standard': { ...schema['~standard'], ...handWritten((value) => ({ value }))['~standard'] } }
      const { value } = xml.validate(decoded, passesOn)
      value.a.push(value.lines[0].count++)
      expect(value).to.deep.equal({ lines: [{ sku: 'a', count: 2 }], a: [1], b: [] })
    }
  })

  it('converts a deep recursive union without trying every path', async () => {
    const member = (kind) => o({ kind: z.literal(kind), next: z.lazy(() => chain).optional() })
    const chain = z.discriminatedUnion('kind', [member(1), member(2)])
    const value = await fromXml(`${'<next kind="2">'.repeat(60)}${'</next>'.repeat(60)}`, chain)
    expect(value.next.next.kind).to.equal(2)
  })
})
