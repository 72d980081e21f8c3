import type { StandardSchemaV1 } from '@standard-schema/spec'
import { candidatesFor, membersAt } from '../candidates.js'
import { exactNumber, inexactMessage, isDecimal, isLongNumber } from '../exact-number.js'
import { type Fields, isFields } from '../fields.js'
import type { Member, Shape } from '../shape.js'

/** Whether a value is text of the kind that a long number decodes to. The shortest is one like `1e400`. */
const isLong = (value: unknown): value is string =>
  typeof value === 'string' &&
  value.length >= 5 &&
  value.charCodeAt(0) <= 0x39 &&
  isDecimal(value) &&
  isLongNumber(value)

export function holdsLongNumber(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return isLong(value)
  if (Array.isArray(value)) return value.some(holdsLongNumber)
  for (const key in value) if (holdsLongNumber((value as Fields)[key])) return true
  return false
}

/**
 * A copy in which long numbers are numbers again, wherever the schema takes a number and no such text. One that a
 * double cannot hold is an issue there: the schema would call it a string, or if it coerces, round it.
 */
export function placeLongNumbers(input: unknown, shape: Shape): StandardSchemaV1.Result<unknown> {
  let issue: StandardSchemaV1.Issue | undefined
  const place = (value: unknown, members: readonly Member[], path: (string | number)[]): unknown => {
    const inner = (key: string | number, one: unknown) => place(one, membersAt(members, key), [...path, key])
    if (members.length === 0) return value
    if (Array.isArray(value)) return value.map((item, index) => inner(index, item))
    if (isFields(value)) {
      members = candidatesFor(value, members)
      return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, inner(name, field)]))
    }
    if (!isLong(value) || !members.some(({ type }) => type === 'number')) return value
    if (members.some((member) => member.suits(value))) return value
    const number = exactNumber(value)
    if (number === undefined) issue ??= { message: inexactMessage(value), path }
    return number
  }
  const value = place(input, shape.members, [])
  return issue ? { issues: [issue] } : { value }
}
