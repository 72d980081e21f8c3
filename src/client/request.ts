import { checkOptions, type Demand, type OptionNames } from '../core/check-options.js'
import { json, xml } from '../codecs/index.js'
import { isMangled, SHORT_STRING_BYTES } from '../core/message.js'

/** A request's body, encoded. */
export interface RawRequest {
  readonly content: Buffer
  readonly contentType: string
  /** The operation of a JSON request. */
  readonly type?: string
}

const REQUEST_FIELDS: OptionNames<RawRequest> = { content: true, contentType: true, type: true }

/** A JSON request for `client.request`. @throws TypeError for an input that JSON cannot carry whole. */
export const jsonRequest = (operation: string, input: unknown): RawRequest => ({
  content: Buffer.from(json.encodeRequest(operation, input)),
  contentType: json.contentType,
  type: checkOperation(operation),
})

/** An XML request. Bytes keep the encoding that they declare; text goes as UTF-8, whatever it declares. */
export function xmlRequest(document: string | Buffer): RawRequest {
  if (Buffer.isBuffer(document)) return { content: document, contentType: xml.contentType }
  if (typeof document !== 'string' || !document.isWellFormed()) {
    throw new TypeError('An XML request must be a Buffer, or text that is valid Unicode')
  }
  return { content: Buffer.from(document), contentType: `${xml.contentType}; charset=utf-8` }
}

/** Whether a value can travel unchanged as a request id or an operation's name. */
export const isName = (value: unknown): value is string =>
  typeof value === 'string' &&
  value !== '' &&
  Buffer.byteLength(value) <= SHORT_STRING_BYTES &&
  !isMangled(value.toWellFormed()) &&
  !value.includes('\0')

export const isShortText: Demand = [`text of 1 to ${SHORT_STRING_BYTES} bytes, valid Unicode and without NUL`, isName]

function checkOperation(name: string): string {
  if (isName(name)) return name
  throw new TypeError(`An operation's name must be ${isShortText[0]}`)
}

/** Returns the request. @throws TypeError if it has more than a body, or that would not arrive as it is. */
export function checkRequest(request: RawRequest): RawRequest {
  if (!Buffer.isBuffer(request?.content) || !isName(request.contentType)) {
    throw new TypeError(
      'A raw request needs a Buffer as its content, and a contentType. See jsonRequest and xmlRequest',
    )
  }
  checkOptions('A raw request', request, REQUEST_FIELDS)
  if (request.type !== undefined) checkOperation(request.type)
  return request
}
