import { isAscii } from 'node:buffer'
// Node's own TextDecoder departs from the Encoding Standard for Shift_JIS, EUC-KR and Big5.
import { getBOMEncoding, labelToName, TextDecoder } from '@exodus/bytes/encoding.js'
import { getEncoding } from 'encoding-sniffer/sniffer'
import { badRequest, type Failure } from '../core/failure.js'

const decoders = new Map<string, InstanceType<typeof TextDecoder>>()
const charsetParameter = /;\s*charset\s*=\s*"?([^\s";]+)/i
const declaredEncoding = /\sencoding\s*=\s*["']([^"']+)/

/** Whether a character code is white space, which XML and JSON define alike. */
export const isSpace = (code: number | undefined): boolean => code === 32 || code === 10 || code === 13 || code === 9

/** The declaration, or just room for a BOM. Shown more, the sniffer would obey a `<meta charset>` in the data. */
function head(bytes: Uint8Array): Uint8Array {
  let start = 0
  while (isSpace(bytes[start])) start++
  const declared = bytes[start] === 0x3c && bytes[start + 1] === 0x3f
  return bytes.subarray(start, declared ? bytes.indexOf(0x3e) + 1 : start + 6)
}

/**
 * A body as text, without its BOM. The encoding is the BOM's, else the `charset` of `contentType`, else the XML
 * declaration's, else UTF-8.
 * @throws Failure 400 for bytes that are not valid in that encoding.
 */
export function xmlText(bytes: Uint8Array, contentType?: string): string {
  const encoding = getEncoding(head(bytes), {
    transportLayerEncodingLabel: contentType?.match(charsetParameter)?.[1],
    defaultEncoding: 'utf-8',
  })
  try {
    return decoders.getOrInsertComputed(encoding, () => new TextDecoder(encoding, { fatal: true })).decode(bytes)
  } catch {
    throw (
      encodingFault(bytes, contentType) ??
      badRequest(
        `The body is not valid ${encoding}. Send UTF-8, or name the encoding in the charset parameter of contentType or in an XML declaration.`,
      )
    )
  }
}

/**
 * A 400 for a body with more than ASCII, whose encoding would be a guess: it names only unknown encodings, or it names
 * ASCII, which the Encoding Standard reads as windows-1252.
 */
export function encodingFault(bytes: Uint8Array, contentType: string | undefined): Failure | undefined {
  if (isAscii(bytes) || getBOMEncoding(bytes)) return undefined
  const declaration = Buffer.from(head(bytes)).toString('latin1')
  const names = [contentType?.match(charsetParameter)?.[1], declaration.match(declaredEncoding)?.[1]]
  const name = names.find((one) => one && labelToName(one)) ?? names.find(Boolean)
  if (name === undefined) return undefined
  const remedy = 'Send UTF-8, or name the encoding, such as windows-1250.'
  if (!labelToName(name)) return badRequest(`The encoding ${excerpt(name)} is not known. ${remedy}`)
  return /ascii/i.test(name) ? badRequest(`The body is not valid ${name}. ${remedy}`) : undefined
}

/** A piece of a body, short enough to quote in a message. */
export const excerpt = (text: string): string => (text.length > 40 ? `${text.slice(0, 40).toWellFormed()}…` : text)

/** One character as a message names it: quoted if it is visible, else by its code. */
export function characterAt(text: string, index: number): string {
  const code = text.codePointAt(index)
  if (code === undefined) return 'the end of the body'
  const character = String.fromCodePoint(code)
  if (/[\p{C}\p{Z}]/u.test(character)) return `U+${code.toString(16).toUpperCase().padStart(4, '0')}`
  return character === '"' ? `'"'` : `"${character}"`
}
