import { expect } from 'chai'
import { z } from 'zod'
import { fromXml } from './support.js'

const line = z.object({ sku: z.string(), count: z.int() })
const order = (item) => z.object({ lines: z.array(item) })
const A = '<line sku="a" count="1"/>'
const B = '<line><sku>b</sku><count>2</count></line>'
const [a, b] = [
  { sku: 'a', count: 1 },
  { sku: 'b', count: 2 },
]

const accepted = {
  'repeated elements': [(A + B).replaceAll('line', 'lines'), [a, b]],
  'one element': [B.replaceAll('line', 'lines'), [b]],
  'a wrapper, as .NET writes it': [`<lines>\n ${A}\n ${B}\n</lines>`, [a, b]],
  'a wrapper named as its items, as Jackson writes it': [
    `<lines>${(A + B).replaceAll('line', 'lines')}</lines>`,
    [a, b],
  ],
  'a wrapper of one': [`<lines>${A}</lines>`, [a]],
  'a wrapper of none': ['<lines>\n</lines>', []],
  'a wrapper with a type': [`<lines xsi:type="ArrayOfLine">${A}${B}</lines>`, [a, b]],
} as const

const refused = {
  'a misspelt list': [A, /lines is missing, and the name line is unknown/],
  'a fault within a wrapper': [`<lines>${A}<line sku="b" count="x"/></lines>`, /^lines\.1\.count: /],
  'a wrapper with an attribute': [`<lines currency="EUR">${A}</lines>`, /<line> may be an item/],
  'a wrapper with two names in it': [`<lines>${A}${A.replace('line', 'lien')}</lines>`, /<line> may be an item/],
  'two wrappers': [`<lines>${A}</lines><lines>${B}</lines>`, /^lines\.0: .*only unknown names, such as line/],
  'an item of unknown names': ['<lines code="a"/>', /^lines\.0: .*only unknown names, such as code/],
}

describe('lists in XML', () => {
  // Where every field is optional, the schema would also take the wrapper for an item.
  for (const [kind, item] of Object.entries({ required: line, optional: line.partial(), strict: line.strict() })) {
    describe(`of items with ${kind} fields`, () => {
      for (const [what, [content, lines]] of Object.entries(accepted)) {
        it(`reads ${what}`, async () => {
          expect(await fromXml(`<op>${content}</op>`, order(item))).to.deep.equal({ lines })
        })
      }
      for (const [what, [content, issue]] of Object.entries(refused)) {
        it(`refuses ${what}`, async () =>
          expect((await fromXml(`<op>${content}</op>`, order(item)))[0]).to.match(issue))
      }
    })
  }

  it('reads wrapped scalars', async () => {
    const element = '<op><lines xmlns:a="urn:arrays"><a:int>1</a:int><a:int>2</a:int></lines></op>'
    expect(await fromXml(element, order(z.int()))).to.deep.equal({ lines: [1, 2] })
    expect(await fromXml('<op><lines><string/></lines></op>', order(z.string()))).to.deep.equal({ lines: [''] })
  })

  it('does not take an attribute for an item', async () => {
    expect((await fromXml('<op><lines count="0"/></op>', order(z.int())))[0]).to.match(/^lines\.0: /)
  })

  it('does not take an item with one field for a wrapper', async () => {
    const element = '<op><lines><sku>a</sku></lines></op>'
    expect(await fromXml(element, order(line.partial()))).to.deep.equal({ lines: [{ sku: 'a' }] })
  })

  it('refuses what is a wrapper as well as an item', async () => {
    const kit = line.partial().extend({ line: line.optional() })
    for (const item of [kit, z.unknown()]) {
      expect(await fromXml(`<op><lines>${A}</lines></op>`, order(item))).to.deep.equal([
        'lines: <line> may be an item of this list, or a field of its only item',
      ])
    }
  })

  it('makes no item of an empty element that may be a misspelt field', async () => {
    const item = z.object({ tags: z.array(z.string()) })
    expect(await fromXml('<op><lines><tags/></lines></op>', order(item))).to.deep.equal({ lines: [{ tags: [] }] })
    expect((await fromXml('<op><lines><tgas/></lines></op>', order(item)))[0]).to.include('<tgas> may be an item')
  })

  it('does not drop a faulty item by reading it as a field that has the same name', async () => {
    const item = z.object({ count: z.int().optional(), line: z.object({ note: z.string().optional() }).optional() })
    expect((await fromXml('<op><lines><line count="x"/></lines></op>', order(item)))[0]).to.match(/^lines\.0\.count: /)
  })

  it('does not drop a faulty field by reading it as an item', async () => {
    const item = z.object({ count: z.int().optional(), line: line.optional() })
    const element = '<op><lines><line count="1" sk="a"/></lines></op>'
    expect((await fromXml(element, order(item)))[0]).to.include('<line> may be an item')
  })

  it('reads 60 levels of what may be wrappers without trying every path', async () => {
    const node = z.object({ n: z.int().optional(), a: z.lazy(() => z.array(node)).optional() })
    expect((await fromXml(`${'<a>'.repeat(60)}<a n="1"/>${'</a>'.repeat(60)}`, node))[0]).to.include('may be an item')
  })
})
