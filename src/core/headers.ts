import { checkOptions } from './check-options.js'

/** The names of the control headers. Callers and workers must agree on them. */
export interface HeaderNames {
  resend: string
  onBehalfOf: string
  ticket: string
  sentAt: string
  status: string
  replayed: string
  processedAt: string
  originalStatus: string
}

const OWN_NAMES: HeaderNames = {
  resend: 'resend',
  onBehalfOf: 'on-behalf-of',
  ticket: 'ticket',
  sentAt: 'sent-at',
  status: 'status',
  replayed: 'replayed',
  processedAt: 'processed-at',
  originalStatus: 'original-status',
}

/** The protocol's own names, with the given ones in their place. @throws TypeError if they cannot be told apart. */
export function headerNames(renamed: Partial<HeaderNames> = {}): HeaderNames {
  checkOptions('headerNames', renamed, { ...OWN_NAMES })
  const given = Object.entries(renamed).filter(([, name]) => name !== undefined)
  const names = { ...OWN_NAMES, ...Object.fromEntries(given) }
  const all: unknown[] = Object.values(names)
  if (all.every((name) => typeof name === 'string' && name !== '') && new Set(all).size === all.length) return names
  throw new TypeError('headerNames: each must be a text of its own')
}

/** A header as text, whether it was sent typed, as text or as bytes. */
export function headerText(value: unknown): string | undefined {
  if (value == null) return undefined
  if (typeof value === 'string') return value
  return Buffer.isBuffer(value) ? value.toString() : JSON.stringify(value)
}

/**
 * Headers for amqplib, with integers as 32 bits, or 64 where they need it. By itself it takes the fewest bits that
 * fit, so a Java caller would get a Byte, a Short or an Integer according to the value.
 */
export function typedHeaders(headers: Readonly<Record<string, unknown>>): Record<string, unknown> {
  const typed = { ...headers }
  for (const name in typed) {
    const value = typed[name]
    if (Number.isSafeInteger(value)) typed[name] = { '!': ((value as number) | 0) === value ? 'int32' : 'int64', value }
  }
  return typed
}

/** A copy of headers that shares nothing with them. */
export function copyHeaders<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value
  if (Buffer.isBuffer(value)) return Buffer.from(value) as T
  if (Array.isArray(value)) return value.map(copyHeaders) as T
  const copy = { ...value }
  for (const name in copy) if (typeof copy[name] === 'object') copy[name] = copyHeaders(copy[name])
  return copy
}

/** The deepest nesting of tables and arrays in a request's headers. */
export const MOST_HEADER_DEPTH = 32

/** Whether headers are nested too deeply. They are cut just past the limit, so that nothing overflows its stack on them. */
export function cutDeepHeaders(table: object | undefined, depth = 1): boolean {
  let tooDeep = depth > MOST_HEADER_DEPTH
  for (const name in table) {
    const value: unknown = Reflect.get(table, name)
    if (typeof value !== 'object' || value === null || Buffer.isBuffer(value)) continue
    if (depth > MOST_HEADER_DEPTH) Reflect.set(table, name, null)
    else tooDeep = cutDeepHeaders(value, depth + 1) || tooDeep
  }
  return tooDeep
}
