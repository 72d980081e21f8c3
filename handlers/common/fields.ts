import type { StandardSchemaV1 } from '@standard-schema/spec'

/** A request's attributes, or the keys of its JSON object. */
export type Fields = Readonly<Record<string, unknown>>

/** A field that cannot be read. The message starts with its name. */
export class FieldError extends RangeError {
  constructor(
    readonly field: string,
    readonly fault: string,
  ) {
    super(`${field} ${fault}`)
  }
}

const longestName = 255
const longestSeconds = 100 * 365.25 * 24 * 3600

/** A field as text. Absent equals empty. */
export function readText(field: string, value: unknown): string {
  if (value == null) return ''
  if (typeof value === 'number' || typeof value === 'boolean') return String(value)
  if (typeof value !== 'string') throw new FieldError(field, 'must be a string, a number or a boolean')
  // PostgreSQL refuses NUL, and half a surrogate pair would reach it as some other text.
  if (value.includes('\0') || !value.isWellFormed()) throw new FieldError(field, 'must be Unicode text without NUL')
  return value
}

/** Text that becomes part of a key, and so has a limit. */
export function readName(field: string, value: unknown): string {
  const text = readText(field, value)
  if (text.length <= longestName) return text
  if (text.length <= 2 * longestName && Array.from(text).length <= longestName) return text
  throw new FieldError(field, `must have at most ${longestName} characters`)
}

/** The `timeout` field, from seconds to whole milliseconds. Only a true zero, or nothing, gives 0. */
export function readTimeout(value: unknown): number {
  const text = readText('timeout', value).trim()
  if (text === '') return 0
  const digits = /^[+-]?(\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.exec(text)?.[1]
  if (digits && !/[1-9]/.test(digits)) return 0
  if (digits && text[0] !== '-' && Number(text) <= longestSeconds) return Math.max(1, Math.round(Number(text) * 1000))
  throw new FieldError('timeout', 'must be a number of seconds, from 0 to a hundred years')
}

const letters = (name: string): string => name.toLowerCase().replace(/[-_ .]/g, '')

/** Unknown fields are ignored, but not another spelling of a known one: without its `docType`, a lock is another lock. */
function checkSpelling(fields: object, known: readonly string[]): void {
  for (const name in fields) {
    const meant = known.includes(name) ? undefined : known.find((each) => letters(each) === letters(name))
    if (meant) throw new FieldError(name, `must be spelt ${meant}`)
  }
}

/** A Standard Schema from a function that reads the `known` fields or throws a {@link FieldError}. */
export const schemaOf = <Sent, Input>(
  known: readonly string[],
  read: (fields: Fields) => Input,
): StandardSchemaV1<Sent, Input> => ({
  '~standard': {
    version: 1,
    vendor: 'reprise',
    validate(value) {
      const fields = value == null || value === '' ? {} : value
      if (typeof fields !== 'object' || Array.isArray(fields)) return { issues: [{ message: 'must be an object' }] }
      try {
        checkSpelling(fields, known)
        return { value: read(fields as Fields) }
      } catch (error) {
        if (error instanceof FieldError) return { issues: [{ path: [error.field], message: error.fault }] }
        throw error
      }
    },
  },
})
