import type { Codec } from '../codec.js'
import { exactNumber } from '../exact-number.js'
import { fingerprint } from '../fingerprint.js'
import { toPlain } from '../plain.js'
import { encodingFault, xmlText } from '../text.js'
import { checkJson, parseQuoting } from './check.js'
import { validateJson } from './validate.js'

/**
 * Like `JSON.stringify`, but nothing is lost silently. A bigint becomes a string of digits, and undefined alone `null`.
 * @throws TypeError for NaN, a Map, a function, a cycle and the like.
 */
export const toJson = (value: unknown): string => JSON.stringify(toPlain(value) ?? null)

/** The body is the input, and the message's `type` names the operation. */
export const json: Codec = {
  format: 'json',
  contentType: 'application/json',
  decode(body, contentType, maxDepth) {
    let text = xmlText(body, contentType)
    // No input at all is an input without fields, as `<operation/>` is.
    if (text.trim() === '') text = '{}'
    const longNumbers = checkJson(text, maxDepth)
    const value = parseQuoting(text, longNumbers)
    // In stored fingerprints, every number that a double holds is a number.
    const inexact = longNumbers.filter((span) => exactNumber(text.slice(...span)) === undefined)
    const stored = inexact.length === longNumbers.length ? value : parseQuoting(text, inexact)
    return {
      operation: undefined,
      value,
      fingerprint: fingerprint('json', stored),
      fault: encodingFault(body, contentType),
    }
  },
  validate: validateJson,
  encodeRequest: (_operation, input) => toJson(input === undefined ? {} : input),
  encodeReply: (_operation, value) => toJson(value),
  encodeError: (code, message) => JSON.stringify({ error: { code, message } }),
  decodeReply: (body): unknown => JSON.parse(body.toString()),
}
