import { Failure } from '../../src/chain/failure.js'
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
