import { expect } from 'chai'
import * as fc from 'fast-check'
import * as v from 'valibot'
import { z } from 'zod'
import { decodeJson, fromJson, fromXml } from './support.js'

describe('numbers in JSON', () => {
  const asNumber = z.object({ n: z.number() })

  it('are numbers wherever a double holds them', async () => {
    const exact =
      '0.1 -19.990 0.30000000000000004 9007199254740991 9007199254740992 100000000000000000000 1E+21 5e-324 0e999 1.50000000000000000000'
    for (const number of exact.split(' ')) {
      expect(await fromJson(`{"n":${number}}`, asNumber)).to.deep.equal({ n: Number(number) })
    }
  })

  it('may be printed to more digits than they need, in XML too', async () => {
    const prints = {
      '24.989999999999998': 24.99,
      '-0.10000000000000001': -0.1,
      '9.300000000000001': 9.3,
      '24.98999999999999843681': 24.99,
      '4.9E-324': 5e-324,
      // An exact half, which C rounds to the even digit.
      '2.9802322387695312e-08': 2 ** -25,
      '1.0000076293945312': 1 + 2 ** -17,
      '100000000000000.12': 1e14 + 0.125,
    }
    for (const [text, n] of Object.entries(prints)) {
      expect(decodeJson(text).value, text).to.equal(n)
      expect(await fromXml(`<op n="${text}"/>`, asNumber), text).to.deep.equal({ n })
    }
    const survives = (n) => decodeJson(n.toExponential(16)).value === n
    await fc.assert(fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), survives), {
      seed: 20,
      numRuns: 2000,
    })
  })

  const long = '9007199254740993 -9223372036854775807 1152921504606847000 1152921504606846976 99999999999999.99'
  for (const number of [...long.split(' '), '0.12345678901234567890', '1e400', '1e-400']) {
    it(`are never rounded: ${number} reaches the schema as text`, async () => {
      const body = `{"n":\n ${number}, "more": [1, "\\"", ${number}]}`
      expect(decodeJson(body).value).to.deep.equal({ n: number, more: [1, '"', number] })
      expect(await fromJson(body, z.object({ n: z.string() }))).to.deep.equal({ n: number })
      expect(await fromJson(body, z.object({}))).to.deep.equal({})
      for (const schema of [asNumber, z.object({ n: z.coerce.number() })]) {
        expect(await fromJson(body, schema)).to.deep.equal([`n: The number ${number} cannot be held exactly`])
      }
      expect((await fromJson(body, v.object({ n: v.number() })))[0]).to.match(/^n: .*Expected number/)
    })
  }

  it('give a 64-bit id one type, whatever its last digit', async () => {
    const ids = ['9007199254740992', '9007199254740993', '9007199254740994']
    expect(await fromJson(`[${ids.join()}]`, z.array(z.string()))).to.deep.equal(ids)
    expect(await fromJson(`[${ids.join()}]`, z.array(z.coerce.bigint()))).to.deep.equal(ids.map(BigInt))
  })

  it('follow the member of a union that the tag names', async () => {
    const member = (kind, n) => z.object({ kind: z.literal(kind), n })
    const schema = z.array(z.discriminatedUnion('kind', [member('id', z.string()), member('mass', z.number())]))
    const body = '[{"kind":"id","n":10000000000000000},{"kind":"mass","n":10000000000000000}]'
    expect((await fromJson(body, schema)).map(({ n }) => n)).to.deep.equal(['10000000000000000', 1e16])
  })
})
