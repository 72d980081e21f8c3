import { toPlain, type Plain } from '../plain.js'
import { characterAt, excerpt } from '../text.js'
import { forbidden, isBlank, itemKey, namePattern, textKey } from './syntax.js'

type Root = 'request' | 'response'

const validName = new RegExp(`^${namePattern}$`, 'u')
const nil = ' xsi:nil="true" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
// A reader turns a literal tab or line break in an attribute into a space, and a carriage return into a line feed.
const escapes: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\t': '&#9;',
  '\n': '&#10;',
  '\r': '&#13;',
}
const needsCare = /[^ !#-%'-;=?-\uD7FF]/

function escaped(value: string | number | boolean, name: string): string {
  if (typeof value !== 'string') return String(value)
  if (!needsCare.test(value)) return value
  const bad = value.search(forbidden)
  if (bad >= 0) throw new TypeError(`XML cannot carry the character ${characterAt(value, bad)} (in ${name})`)
  return value.replace(/[&<>"\t\n\r]/g, (character) => escapes[character]!)
}

function checkName(name: string): void {
  if (validName.test(name) && name !== 'xmlns') return
  throw new TypeError(`XML cannot carry ${JSON.stringify(excerpt(name))} as a name`)
}

function element(name: string, value: Plain, root: Root): string {
  if (value === null) return `<${name}${nil}/>`
  if (Array.isArray(value)) return tag(name, '', value.map((item) => element(itemKey, item, root)).join(''))
  if (typeof value !== 'object') return tag(name, '', escaped(value, name))

  let attributes = ''
  let children = ''
  let text = ''
  for (const key of Object.keys(value)) {
    const field = value[key]!
    if (key === textKey && typeof field !== 'object') {
      // Literal spaces alone would be read as layout.
      text = escaped(field, name).replace(/^ /, '&#32;')
      continue
    }
    checkName(key)
    if (typeof field !== 'object') attributes += ` ${key}="${escaped(field, key)}"`
    else if (Array.isArray(field)) children += list(key, field, root)
    // To a schema, null and absent differ. To the reader of a reply, an absent attribute is null.
    else if (field !== null || root === 'request') children += element(key, field, root)
  }
  if (text && children) throw new TypeError(`XML cannot carry ${textKey} beside objects or lists (in ${name})`)
  return tag(name, attributes, text + children)
}

function list(name: string, items: Plain[], root: Root): string {
  const elements = items.map((item) => element(name, item, root)).join('')
  if (root === 'response') return elements
  // A schema reads one empty element as the empty list.
  const [first] = items
  if (items.length === 1 && (elements === `<${name}/>` || (typeof first === 'string' && isBlank(first)))) {
    throw new TypeError(`XML cannot tell a list of one empty item from an empty list (in ${name})`)
  }
  return elements || `<${name}/>`
}

const tag = (name: string, attributes: string, content: string) =>
  content ? `<${name}${attributes}>${content}</${name}>` : `<${name}${attributes}/>`

/**
 * A document whose root holds one element, `name`, for `value`.
 * @throws TypeError for a value, name or character that XML cannot carry.
 */
export function writeXml(root: Root, name: string, value: unknown): string {
  checkName(name)
  return `<${root}>${element(name, toPlain(value) ?? {}, root)}</${root}>`
}

/** Text with U+FFFD in the place of each character that XML cannot carry. */
export const carriable = (text: string): string => text.replace(new RegExp(forbidden, 'gu'), '\uFFFD')
