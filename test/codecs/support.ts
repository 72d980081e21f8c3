import { expect } from 'chai'
import { Failure } from '../../src/core/failure.js'
import { json, xml } from '../../src/codecs/index.js'

export const decodeXml = (body, contentType?, maxDepth = 64) => xml.decode(Buffer.from(body), contentType, maxDepth)
export const decodeJson = (body, contentType?, maxDepth = 64) => json.decode(Buffer.from(body), contentType, maxDepth)

/** The decoded input of a request that holds `element`. */
export const inputOf = (element) => decodeXml(`<request>${element}</request>`).value

/** The status and message of the Failure that `run` must throw. */
export function failureOf(run) {
  try {
    run()
  } catch (error) {
    if (error instanceof Failure) return `${error.status} ${error.message}`
    throw error
  }
  throw new Error('Nothing was refused')
}

/** A Standard Schema that does not state its types. */
export const handWritten = (validate) => ({ '~standard': { version: 1 as const, vendor: 'test', validate } })

/** What a handler gets, or the issues as `path: message`. */
async function verdict(codec, body, schema) {
  const decode = () => codec.decode(Buffer.from(body), undefined, 64).value
  const value = decode()
  const { issues, value: input } = await codec.validate(value, schema)
  expect(value, 'the decoded value').to.deep.equal(decode())
  return (
    issues?.map(({ path = [], message }) => `${path.map((step) => step.key ?? step).join('.')}: ${message}`) ?? input
  )
}

export const fromXml = (element, schema) => verdict(xml, `<request>${element}</request>`, schema)
export const fromJson = (body, schema) => verdict(json, body, schema)
