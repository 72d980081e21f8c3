/** An object of plain data. */
export type Fields = Record<string, unknown>

/** Whether a value is an object other than a list. */
export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Reads a field without mistaking an inherited `constructor` for one. */
export const getField = (fields: Fields, key: string): unknown => (Object.hasOwn(fields, key) ? fields[key] : undefined)

/** Writes a field. `__proto__` becomes an ordinary key, as it does in `JSON.parse`. */
export function setField(fields: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') fields[key] = value
  else Object.defineProperty(fields, key, { value, enumerable: true, writable: true, configurable: true })
}
