// XML 1.0's name characters, less the colon, and less U+1680 and U+FEFF, which the parser takes for white space.
const nameStart =
  'A-Za-z_\\xC0-\\xD6\\xD8-\\xF6\\xF8-\\u02FF\\u0370-\\u037D\\u037F-\\u167F\\u1681-\\u1FFF\\u200C-\\u200D\\u2070-\\u218F' +
  '\\u2C00-\\u2FEF\\u3001-\\uD7FF\\uF900-\\uFDCF\\uFDF0-\\uFEFE\\uFF00-\\uFFFD\\u{10000}-\\u{EFFFF}'

/** The source of a pattern, for the `u` flag, that matches a name without a prefix. */
export const namePattern = `[${nameStart}][\\u0300-\\u036F${nameStart}\\-.\\d\\xB7\\u203F\\u2040]*`

/** A character that XML cannot carry, not even as a reference. */
// oxlint-disable-next-line no-control-regex
export const forbidden = /[\0-\x08\v\f\x0E-\x1F\uD800-\uDFFF\uFFFE\uFFFF]/u

/** The key of the text of an element that also has attributes. */
export const textKey = '#text'

/** The element for each item of a list that has no name: the whole value, or a list within a list. */
export const itemKey = 'item'

/** Whether text is only the white space that lays a document out. */
export const isBlank = (text: string): boolean => !/[^ \t\n\r]/.test(text)

/** A name without its namespace prefix. */
export const localName = (name: string): string => name.slice(name.indexOf(':') + 1)

/** Whether an attribute declares a namespace. */
export const isXmlns = (name: string): boolean => name === 'xmlns' || name.startsWith('xmlns:')

const entities = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }))

/** The character that `&name;` stands for, or undefined if XML has none. */
export function referenced(name: string): string | undefined {
  if (!/^#(?:\d+|x[\da-fA-F]+)$/.test(name)) return entities.get(name)
  const code = Number(`0${name.slice(1)}`)
  if (code > 0x10ffff) return undefined
  const character = String.fromCodePoint(code)
  return forbidden.test(character) ? undefined : character
}

/** Checked text with its references resolved. */
export const resolve = (raw: string): string =>
  raw.includes('&') ? raw.replace(/&([^;]+);/g, (_, name: string) => referenced(name)!) : raw

/** An attribute's value. A literal tab or line break in it is a space, where `&#10;` is data. */
export const attributeText = (raw: string): string => resolve(raw.replace(/[\t\n]/g, ' '))
