import { json, xml } from '../codecs/index.js'
import type { HeaderNames } from '../protocol/headers.js'
import { isMangled, SHORT_STRING_BYTES } from '../protocol/message.js'
import type { CallOptions, RawRequest } from './options.js'

/** A JSON request for `client.request`. @throws TypeError for an input that JSON cannot carry whole. */
export const jsonRequest = (operation: string, input: unknown): RawRequest => ({
  content: Buffer.from(json.encodeRequest(operation, input)),
  contentType: json.contentType,
  type: operation,
})

/** An XML request. Bytes keep the encoding that they declare; text goes as UTF-8, whatever it declares. */
export const xmlRequest = (document: string | Buffer): RawRequest =>
  typeof document === 'string'
    ? { content: Buffer.from(document), contentType: `${xml.contentType}; charset=utf-8` }
    : { content: document, contentType: xml.contentType }

/** Whether a value can travel unchanged as a request id or an operation's name. */
export const isName = (value: unknown): value is string =>
  typeof value === 'string' &&
  value !== '' &&
  Buffer.byteLength(value) <= SHORT_STRING_BYTES &&
  !isMangled(value.toWellFormed()) &&
  !value.includes('\0')

/** Returns the id. @throws TypeError if it cannot be one. */
export function checkId(id: string): string {
  if (isName(id)) return id
  throw new TypeError(`A request id must be text of 1 to ${SHORT_STRING_BYTES} bytes, valid Unicode and without NUL`)
}

/** The headers that a request's options ask for, if any. */
export function controlHeaders(
  { ticket, onBehalfOf, headers }: Pick<CallOptions, 'ticket' | 'onBehalfOf'> & { headers?: object },
  names: HeaderNames,
): Record<string, unknown> | undefined {
  if (ticket === undefined && onBehalfOf === undefined && !headers) return undefined
  const all: Record<string, unknown> = { ...headers }
  // With it the worker would take the client's correlationId, which differs on every copy, for the request id.
  if (names.resend in all) throw new TypeError(`The client resends by itself: leave out the header "${names.resend}"`)
  if (ticket !== undefined) all[names.ticket] = ticket
  if (onBehalfOf !== undefined) all[names.onBehalfOf] = String(onBehalfOf)
  return all
}
