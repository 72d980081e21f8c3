import type { Codec } from '../codec.js'
import { isFields } from '../fields.js'
import { fingerprint } from '../fingerprint.js'
import { maxWrittenDepth } from '../plain.js'
import { xmlText } from '../text.js'
import { readXml } from './read.js'
import { validateXml } from './validate.js'
import { carriable, writeXml } from './write.js'

/** The one child of `<request>` names the operation, and its attributes and children are the input. */
export const xml: Codec = {
  format: 'xml',
  contentType: 'application/xml',
  decode(body, contentType, maxDepth) {
    const { name, value } = readXml(xmlText(body, contentType), 'request', maxDepth)
    return { operation: name, value, fingerprint: fingerprint('xml', value) }
  },
  validate: validateXml,
  encodeRequest: (operation, input) => writeXml('request', operation, input),
  encodeReply: (operation, value) => writeXml('response', operation, value),
  encodeError: (code, message) => writeXml('response', 'error', { code: carriable(code), descr: carriable(message) }),
  decodeReply(body) {
    // The root and a list's text items each add a level to those of the value.
    const { name, value } = readXml(body.toString(), 'response', maxWrittenDepth + 2)
    return name === 'error' && isFields(value) ? { error: { code: value.code, message: value.descr } } : value
  },
}
