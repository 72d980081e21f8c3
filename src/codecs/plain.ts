import { calendarDate } from '../core/calendar-dates.js'
import { setField } from './fields.js'

/** What both formats can write. */
export type Plain = string | number | boolean | null | Plain[] | { [key: string]: Plain }

/** The deepest value that is written, well within the call stack. */
export const maxWrittenDepth = 1000

/**
 * A value as plain data: `toJSON` is applied, a bigint becomes its digits and undefined fields are left out.
 * @throws TypeError that names the place of anything that would be lost or changed on the way.
 */
export const toPlain = (value: unknown): Plain | undefined => copy(value, [], [])

type Path = (string | number)[]

function cannotSend(what: string, path: Path): TypeError {
  return new TypeError(`Cannot send ${what}${path.length > 0 ? ` (at ${path.slice(0, 20).join('.')})` : ''}`)
}

function copy(value: unknown, path: Path, ancestors: object[]): Plain | undefined {
  switch (typeof value) {
    case 'string':
    case 'boolean':
    case 'undefined':
      return value
    case 'number':
      if (!Number.isFinite(value)) throw cannotSend(String(value), path)
      return value
    case 'bigint':
      return String(value)
    case 'object': {
      if (value === null) return null
      if (ancestors.includes(value)) throw cannotSend('a circular reference', path)
      if (ancestors.length >= maxWrittenDepth) throw cannotSend(`more than ${maxWrittenDepth} levels of nesting`, path)
      ancestors.push(value)
      const copied = copyObject(value, path, ancestors)
      ancestors.pop()
      return copied
    }
    default:
      throw cannotSend(`a ${typeof value}`, path)
  }
}

function copyObject(value: { toJSON?: unknown }, path: Path, ancestors: object[]): Plain | undefined {
  if (typeof value.toJSON === 'function') {
    if (value instanceof Date && Number.isNaN(value.getTime())) throw cannotSend('an invalid Date', path)
    const replacement: unknown = (value instanceof Date && calendarDate(value)) || value.toJSON()
    if (replacement !== value) return copy(replacement, path, ancestors)
  }
  if (Array.isArray(value)) {
    const items: Plain[] = []
    for (const item of value) {
      path.push(items.length)
      const copied = copy(item, path, ancestors)
      if (copied === undefined) throw cannotSend('undefined in a list', path)
      items.push(copied)
      path.pop()
    }
    return items
  }
  // A Map, Set, Error, Promise and their like keep their content where no key shows it.
  const tag = Object.prototype.toString.call(value)
  if (tag !== '[object Object]') throw cannotSend(`a value of type ${tag.slice(8, -1)}`, path)
  const fields: Record<string, Plain> = {}
  for (const key of Object.keys(value)) {
    path.push(key)
    const copied = copy((value as Record<string, unknown>)[key], path, ancestors)
    if (copied !== undefined) setField(fields, key, copied)
    path.pop()
  }
  return fields
}
