import { type Fields, isFields } from '../fields.js'

// An element that holds only elements of one name may be a list's wrapper: <tags><tag>a</tag></tags>. As plain data it
// looks like <tags count="0"/>, which is none, so the reader notes which objects came from such elements.
const wrappers = new WeakSet<Fields>()

export function markWrapper(fields: Fields): Fields {
  wrappers.add(fields)
  return fields
}

/** The values of the elements of one name, be it one element or several. */
export const elementsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value])

/** The elements within a wrapper. */
export interface Wrapped {
  readonly name: string
  readonly items: unknown[]
}

/** What a value holds, if it may be a wrapper. */
export function unwrap(value: unknown): Wrapped | undefined {
  if (!isFields(value) || !wrappers.has(value)) return undefined
  const [[name, inner]] = Object.entries(value) as [[string, unknown]]
  return { name, items: elementsOf(inner) }
}
