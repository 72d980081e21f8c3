import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { expect } from 'chai'
import * as v from 'valibot'
import { z } from 'zod'
import { z as z3 } from 'zod/v3'
import { xml } from '../../src/codecs/index.js'
import { exampleOf } from './manual.js'
import { fromJson, fromXml, handWritten, inputOf } from './support.js'

const ORDER = '<op account="007" paid="true"><lines><line count="2"/></lines></op>'
const order = { account: '007', paid: true, lines: [{ count: 2 }] }
const inValibot = v.object({ account: v.string(), paid: v.boolean(), lines: v.array(v.object({ count: v.number() })) })
const inZod3 = () =>
  z3.object({
    account: z3.string(),
    paid: z3.boolean(),
    lines: z3.array(z3.object({ count: z3.number() })),
  })

describe('a schema that does not state its types', () => {
  it('gets XML as text, once', () => {
    const seen = []
    const refusesAll = handWritten((value) => ({ issues: [{ message: `No ${seen.push(value)}`, path: ['id'] }] }))
    expect(xml.validate(inputOf('<op id="7"/>'), refusesAll).issues).to.deep.equal([{ message: 'No 1', path: ['id'] }])
    expect(seen).to.deep.equal([{ id: '7' }])
  })

  it('is given no number, boolean or list', async () => {
    for (const schema of [inValibot, inZod3()]) {
      expect((await fromXml(ORDER, schema)).map((issue) => issue.split(':')[0])).to.deep.equal(['paid', 'lines'])
      expect(await fromJson(JSON.stringify(order), schema)).to.deep.equal(order)
    }
  })

  it('is asked once if it fails to state them, and its refusals say so', async () => {
    let asked = 0
    const schema = handWritten(z.object({ id: z.string(), n: z.int().optional() })['~standard'].validate)
    const input = () => {
      throw new Error(`Cannot, time ${++asked}`)
    }
    Object.assign(schema['~standard'], { jsonSchema: { input } })
    expect(await fromXml('<op id="1"/>', schema)).to.deep.equal({ id: '1' })
    expect(await fromJson('{"id":"1","n":2}', schema)).to.deep.equal({ id: '1', n: 2 })
    expect(await fromXml('<op id="1" n="2"/>', schema)).to.deep.equal([
      ': The schema got XML as text, for it fails to give its JSON Schema: Error: Cannot, time 1',
      'n: Invalid input: expected number, received string',
    ])
  })
})

describe("the manual's schemas", () => {
  it('state the types of Valibot, also beside a date or a check', async () => {
    const more = v.object({
      ...inValibot.entries,
      due: v.optional(v.date()),
      account: v.pipe(v.string(), v.check(Boolean)),
    })
    for (const schema of [inValibot, more])
      expect(await fromXml(ORDER, toStandardJsonSchema(schema))).to.deep.equal(order)
  })

  it('state the types of Zod 3', async () => {
    const { withTypes } = await exampleOf('with-types.ts')
    expect(await fromXml(ORDER, withTypes(inZod3()))).to.deep.equal(order)
    expect(await fromXml(ORDER.replace('<line ', '<line extra="1" '), withTypes(inZod3()))).to.deep.equal(order)
    const partial = withTypes(z3.object({ lines: z3.array(z3.object({ count: z3.number().optional() })) }))
    expect(await fromXml(ORDER, partial)).to.deep.equal({ lines: order.lines })
    const piped = withTypes(z3.object({ n: z3.string().transform(Number).pipe(z3.number()) }))
    expect(await fromXml('<op n="5"/>', piped)).to.deep.equal({ n: 5 })
  })

  const FORMS = {
    day: [{ '2027-03-01': '2027-03-01' }, ['01.03.2027', '2027-02-30', '20270301', 20270301, '', null]],
    instant: [
      {
        '2027-03-01T10:00:00+01:00': new Date('2027-03-01T09:00:00Z'),
        '2027-03-01T10:00:00.5Z': new Date(1803895200500),
      },
      ['01.03.2027', '2027-02-30T00:00:00Z', '2027-03-01T10:00:00', 0, '', null],
    ],
    int64: [{ '-9007199254740993': -9007199254740993n, 5: 5n }, [true, '0x10', 1.5, '9223372036854775808', '', null]],
  }
  for (const [name, [valid, invalid]] of Object.entries(FORMS)) {
    it(`read only what is clearly of the form ${name}, in both formats`, async () => {
      const schema = z.object({ a: (await exampleOf('fields.ts'))[name] })
      const both = (a) => [
        fromJson(JSON.stringify({ a }), schema),
        fromXml(a === null ? '<op><a xsi:nil="true"/></op>' : `<op a="${a}"/>`, schema),
      ]
      for (const [text, a] of Object.entries(valid)) expect(await Promise.all(both(text))).to.deep.equal([{ a }, { a }])
      for (const value of invalid)
        for (const issues of both(value)) expect((await issues)[0], `${value}`).to.match(/^a: /)
    })
  }

  it('read a 64-bit integer that JSON does not quote', async () => {
    const { int64 } = await exampleOf('fields.ts')
    const integers = [5n, 2n ** 53n, 2n ** 63n - 1n]
    expect(await fromJson(`[${integers.join()}]`, z.array(int64))).to.deep.equal(integers)
  })
})
