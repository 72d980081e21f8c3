import { checkOptions } from '../check-options.js'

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
