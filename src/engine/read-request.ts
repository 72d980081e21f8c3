import type { Runtime } from '../chain/runtime.js'
import type { Codec } from '../codecs/codec.js'
import { codecFor } from '../codecs/index.js'
import type { RequestInfo } from '../core/context.js'
import { asFailure, badRequest, Failure, tooLarge } from '../core/failure.js'
import { cutDeepHeaders, headerText, MOST_HEADER_DEPTH } from '../core/headers.js'
import { isMangled, type Message, type Properties, SHORT_STRING_BYTES } from '../core/message.js'
import type { Operation } from '../core/operation.js'
import type { Request } from '../core/request.js'
import type { Source } from './source.js'

const NO_HEADERS = Object.freeze({})
const NOBODY = -1
const NO_TIMESTAMP = { unknown: 'The timestamp property is required here: the time of the first send, in seconds.' }

/** A message as far as it can be read without the database, and without any of the app's code. */
export interface Reading {
  /** The sender's number is not known yet, nor the user's unless it is `delegated`. */
  readonly info: { -readonly [Field in keyof RequestInfo]: RequestInfo[Field] }
  readonly codec: Codec
  readonly sentAt: Request['sentAt']
  operation: Operation | undefined
  delegated: boolean
  /** The decoded body. */
  value: unknown
  fingerprint: string
  /** See `Request`. */
  fault: Failure | undefined
  /** Why it has no reply key, and so cannot even be looked up. */
  unreadable: Failure | undefined
}

/** Whether a short string is sound enough to be a key in PostgreSQL, and to be echoed. */
const isSound = (text: string): boolean =>
  !isMangled(text) && !text.includes('\0') && (text.length <= 85 || Buffer.byteLength(text) <= SHORT_STRING_BYTES)

/** Reads a message's properties and body. It never throws. */
export function readRequest({ properties, content }: Message, source: Source, runtime: Runtime): Reading {
  const headers: Record<string, unknown> = properties.headers ?? NO_HEADERS
  const names = runtime.headerNames
  const codec = codecFor(properties.contentType)
  const resend = headerText(headers[names.resend])?.trim().toLowerCase() ?? 'false'
  const isResend = resend === 'true' || resend === '1'
  const info: Reading['info'] = {
    id: (isResend ? properties.correlationId : properties.messageId) || undefined,
    operation: (codec.format === 'json' && properties.type) || '',
    user: NOBODY,
    sender: NOBODY,
    login: properties.userId || runtime.defaultUser || '',
    ticket: headerText(headers[names.ticket]),
    headers,
    recordedAt: source.recordedAt,
  }
  const reading: Reading = {
    info,
    codec,
    sentAt: readSentAt(properties, source, names.sentAt),
    operation: undefined,
    delegated: false,
    value: undefined,
    fingerprint: '',
    fault: undefined,
    unreadable: undefined,
  }
  try {
    if (!info.login || !isSound(info.login)) {
      throw new Failure(401, 'unauthenticated', 'Set the userId property to your broker login.')
    }
    readDelegation(reading, headerText(headers[names.onBehalfOf]), names.onBehalfOf)
    if (!isResend && resend !== 'false' && resend !== '0') {
      throw badRequest(`The header ${names.resend} must be true, false, 1 or 0.`)
    }
    if (cutDeepHeaders(headers)) throw tooLarge(`The headers are nested more than ${MOST_HEADER_DEPTH} levels deep.`)
    if (content.length > runtime.maxBodyBytes) {
      throw tooLarge(`The body has ${content.length} bytes, and the limit is ${runtime.maxBodyBytes}.`)
    }
    const { operation, value, fingerprint, fault } = codec.decode(content, properties.contentType, runtime.maxDepth)
    reading.value = value
    reading.fingerprint = fingerprint
    info.operation = operation ?? info.operation
    readOperation(reading, source, runtime)
    reading.fault = source.fault ?? reading.fault ?? fault
    checkIds(reading, properties, isResend)
  } catch (error) {
    reading.unreadable = asFailure(error)
  }
  return reading
}

/** When a request was first sent, in seconds, or why that is not known. */
function readSentAt({ headers, timestamp }: Properties, { recordedAt }: Source, header: string): Request['sentAt'] {
  const given = headers?.[header]
  if (given != null) {
    // amqplib gives a header of AMQP's type timestamp as an object.
    const seconds = Number(/^\s*\d+\s*$/.exec(headerText((given as { value?: unknown }).value ?? given)!) ?? NaN)
    return Number.isNaN(seconds) ? { unknown: `The header ${header} must be whole seconds since 1970.` } : seconds
  }
  // RabbitMQ's timestamp interceptor leaves this header. A journal's request has passed the check before.
  if (headers?.timestamp_in_ms !== undefined && !recordedAt) {
    return {
      unknown: `The header ${header} is required here, for the broker sets timestamps: the time of the first send, in seconds.`,
    }
  }
  return timestamp ?? NO_TIMESTAMP
}

function readDelegation(reading: Reading, actedFor: string | undefined, header: string): void {
  if (actedFor === undefined) return
  reading.delegated = true
  if (!/^\s*\d{1,15}\s*$/.test(actedFor)) throw badRequest(`The header ${header} must be a user's number.`)
  reading.info.user = Number(actedFor)
}

function readOperation(reading: Reading, source: Source, runtime: Runtime): void {
  const name = reading.info.operation
  if (!name) throw badRequest('A JSON request needs its operation in the type property.')
  if (source.operations?.includes(name) !== false) reading.operation = runtime.operations.get(name)
  if (reading.operation) return
  reading.fault = new Failure(404, 'unknown-operation', `There is no operation ${JSON.stringify(name.slice(0, 100))}.`)
  // Otherwise it is looked up: an earlier deploy may have answered it.
  if (!isSound(name) || reading.info.id === undefined) throw reading.fault
}

function checkIds({ info, operation }: Reading, { messageId, correlationId }: Properties, isResend: boolean): void {
  if ((messageId && !isSound(messageId)) || (correlationId && !isSound(correlationId))) {
    throw badRequest(
      'The messageId and the correlationId must be UTF-8 text of up to 255 bytes, without NUL or U+FFFD.',
    )
  }
  if (info.id !== undefined || operation?.definition.readOnly) return
  throw badRequest(
    isResend
      ? "A resend needs the first message's id in the correlationId property."
      : 'The messageId property is required: it is the id under which the request can be resent.',
  )
}
