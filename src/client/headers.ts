import { type HeaderNames, MOST_HEADER_DEPTH } from '../core/headers.js'
import { checkHeaders } from '../core/sendable.js'

/** The options of a request that travel as headers. */
export interface HeaderOptions {
  ticket?: string
  onBehalfOf?: number
  headers?: Readonly<Record<string, unknown>>
}

export const isTable = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === '[object Object]'

/** Whether amqplib delivers a value as it is. It makes `{}` of a Date, and reads the key `!` as the name of a type. */
function travels(value: unknown, depth: number): boolean {
  if (typeof value === 'string') return value.isWellFormed()
  if (typeof value === 'number') return Number.isFinite(value)
  if (typeof value === 'boolean' || value === null || Buffer.isBuffer(value)) return true
  if (depth >= MOST_HEADER_DEPTH || !(Array.isArray(value) || (isTable(value) && !('!' in value)))) return false
  return Object.values(value).every((inner) => travels(inner, depth + 1))
}

/** @throws TypeError for a caller's own headers that would not arrive as they are. */
export function checkOwnHeaders({ headers, ticket, onBehalfOf }: HeaderOptions, names: HeaderNames): void {
  if (!headers) return
  const refuse = (name: string, why: string): void => {
    if (Object.hasOwn(headers, name)) throw new TypeError(`Leave out the header "${name}": ${why}`)
  }
  // With it the worker would take the client's correlationId, which differs on every copy, for the request id.
  refuse(names.resend, 'a resend needs only the same id')
  refuse(names.sentAt, 'Reprise sets it to the time of the first send')
  if (ticket !== undefined) refuse(names.ticket, '"ticket" sets it')
  if (onBehalfOf !== undefined) refuse(names.onBehalfOf, '"onBehalfOf" sets it')
  for (const [name, value] of Object.entries(headers)) {
    // Only the name: a request's headers may hold more than a reply's, which are stored.
    checkHeaders({ [name]: true })
    if (value === undefined || travels(value, 1)) continue
    throw new TypeError(`AMQP cannot carry the value of the header "${name}". Give text, a finite number or a boolean`)
  }
}

/** A request's headers: the caller's own, and those that its options ask for. */
export function requestHeaders(
  { ticket, onBehalfOf, headers }: HeaderOptions,
  names: HeaderNames,
): Record<string, unknown> {
  const all: Record<string, unknown> = { ...headers }
  if (ticket !== undefined) all[names.ticket] = ticket
  if (onBehalfOf !== undefined) all[names.onBehalfOf] = String(onBehalfOf)
  return all
}
