import { exactNumber, isDecimal } from '../exact-number.js'
import { getField, isFields } from '../fields.js'
import { isBlank, itemKey } from './syntax.js'

/** The number that text spells exactly. Spaces around it, a sign and leading zeros are fine. */
export function numberIn(text: string): number | undefined {
  const trimmed = text.trim()
  return isDecimal(trimmed) ? exactNumber(trimmed) : undefined
}

const booleans = new Map(Object.entries({ true: true, false: false, 1: true, 0: false }))

/** The boolean that text spells: XML Schema's four spellings, in any letter case. */
export const booleanIn = (text: string): boolean | undefined => booleans.get(text.trim().toLowerCase())

/** Whether a value is what an empty element or attribute decodes to. */
export const isEmpty = (value: unknown): boolean =>
  typeof value === 'string' ? isBlank(value) : isFields(value) && Object.keys(value).length === 0

/**
 * The items of a value that should be a list, or undefined if it cannot be one.
 * @param named A field's list is its element, repeated. Any other list is an element that holds `<item>` elements.
 */
export function itemsIn(value: unknown, named: boolean): unknown[] | undefined {
  if (Array.isArray(value)) return value as unknown[]
  if (value === undefined || isEmpty(value)) return []
  if (named) return [value]
  const items = isFields(value) && Object.keys(value).length === 1 ? getField(value, itemKey) : undefined
  return items === undefined ? undefined : [items].flat()
}
