import { exactNumber, isDecimal } from '../exact-number.js'
import { isFields } from '../fields.js'
import type { Member } from '../shape.js'
import { isBlank } from './syntax.js'

const booleans = new Map(Object.entries({ true: true, false: false, 1: true, 0: false }))

/** The boolean that text spells: XML Schema's four spellings, in any letter case. */
export const booleanIn = (text: string): boolean | undefined => booleans.get(text.trim().toLowerCase())

/** The number that text spells exactly. Spaces around it, a sign and leading zeros are fine. */
function numberIn(text: string): number | undefined {
  const trimmed = text.trim()
  return isDecimal(trimmed) ? exactNumber(trimmed) : undefined
}

/** Whether a value is what an empty element or attribute decodes to. */
export const isEmpty = (value: unknown): boolean =>
  typeof value === 'string' ? isBlank(value) : isFields(value) && Object.keys(value).length === 0

/** Dates and bigints travel as text, but not as any text. */
function canSpell(text: string, format: string | undefined): boolean {
  if (format === 'bigint') return /^[+-]?\d+$/.test(text.trim())
  return (format !== 'date' && format !== 'date-time') || !isBlank(text)
}

/** What a decoded value is as a string, number, boolean or null. Undefined if it is no such thing. */
export function scalarIn(value: unknown, { type, format }: Member): unknown {
  if (type === 'null') return value == null || isEmpty(value) ? null : undefined
  const text = typeof value === 'string' ? value : isEmpty(value) ? '' : undefined
  if (text === undefined) return undefined
  if (type === 'number') return numberIn(text)
  if (type === 'boolean') return booleanIn(text)
  return canSpell(text, format) ? text : undefined
}
