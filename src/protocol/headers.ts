/** The names of the control headers. Callers and workers must agree on them. */
export interface HeaderNames {
  resend: string
  onBehalfOf: string
  ticket: string
  status: string
  replayed: string
  processedAt: string
  originalStatus: string
}

/** The protocol's own names, with the given ones in their place. */
export const headerNames = (renamed?: Partial<HeaderNames>): HeaderNames => ({
  resend: 'resend',
  onBehalfOf: 'on-behalf-of',
  ticket: 'ticket',
  status: 'status',
  replayed: 'replayed',
  processedAt: 'processed-at',
  originalStatus: 'original-status',
  ...renamed,
})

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
