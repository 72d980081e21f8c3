import type { Codec } from '../codec.js'
import { isFields } from '../fields.js'
import { maxWrittenDepth } from '../plain.js'
import { encodingFault, xmlText } from '../text.js'
import { readRequest, readResponse } from './read.js'
import { validateXml } from './validate.js'
import { carriable, writeXml } from './write.js'

/** The one child of `<request>` names the operation, and its attributes and children are the input. */
export const xml: Codec = {
  format: 'xml',
  contentType: 'application/xml',
  decode(body, contentType, maxDepth) {
    const decoded = readRequest(xmlText(body, contentType), maxDepth)
    const fault = encodingFault(body, contentType)
    return fault ? { ...decoded, fault } : decoded
  },
  validate: validateXml,
  encodeRequest: (operation, input) => writeXml('request', operation, input),
  encodeReply: (operation, value) => writeXml('response', operation, value),
  encodeError: (code, message) => writeXml('response', 'error', { code: carriable(code), descr: carriable(message) }),
  decodeReply(body) {
    // The root and a list's text items each add a level to those of the value.
    const { name, value } = readResponse(body.toString(), maxWrittenDepth + 2)
    return name === 'error' && isFields(value) ? { error: { code: value.code, message: value.descr } } : value
  },
}
