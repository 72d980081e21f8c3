import { asFailure, badRequest, Failure, tooLarge } from '../chain/failure.js'
import { codecFor } from '../codecs/index.js'
import { Job } from '../engine/job.js'
import type { Runtime } from '../engine/runtime.js'
import { cutDeepHeaders, headerText, MOST_HEADER_DEPTH } from '../protocol/headers.js'
import { isMangled, type Properties, SHORT_STRING_BYTES } from '../protocol/message.js'
import type { Submission } from './submission.js'

const NO_HEADERS = Object.freeze({})
const NOBODY = -1
const NO_TIMESTAMP = { unknown: 'The timestamp property is required here: the time of the first send, in seconds.' }

/** A request as far as it can be read without the database, and without any of the app's code. */
export interface Reading {
  readonly job: Job<Submission>
  /** The decoded body. */
  readonly value: unknown
  /** Why it has no key, and so cannot be looked up. */
  readonly unreadable: Failure | undefined
}

/** Whether a short string is sound enough to be a key in PostgreSQL, and to be echoed. */
const isSound = (text: string): boolean =>
  !isMangled(text) && !text.includes('\0') && (text.length <= 85 || Buffer.byteLength(text) <= SHORT_STRING_BYTES)

/** Reads a message's properties and body into a job. It never throws. */
export function readRequest(submission: Submission, runtime: Runtime): Reading {
  const { properties, content } = submission.message
  const headers: Record<string, unknown> = properties.headers ?? NO_HEADERS
  const names = runtime.headerNames
  const codec = codecFor(properties.contentType)
  const request: Job['request'] = {
    id: undefined,
    operation: '',
    user: NOBODY,
    sender: NOBODY,
    login: properties.userId || runtime.defaultUser || '',
    ticket: headerText(headers[names.ticket]),
    headers,
    recordedAt: submission.recordedAt,
  }
  const job = new Job(request, codec, submission)
  job.bytes = content.length
  job.sentAt = readSentAt(submission, names.sentAt)
  job.oneWay = submission.oneWay ?? false
  job.resumed = submission.resumed ?? false
  job.alone = submission.alone ?? false
  const resend = headerText(headers[names.resend])?.trim().toLowerCase() ?? 'false'
  const isResend = resend === 'true' || resend === '1'
  request.id = (isResend ? properties.correlationId : properties.messageId) || undefined
  if (codec.format === 'json') request.operation = properties.type ?? ''
  try {
    if (!request.login || !isSound(request.login)) {
      throw new Failure(401, 'unauthenticated', 'Set the userId property to your broker login.')
    }
    readDelegation(job, headerText(headers[names.onBehalfOf]), names.onBehalfOf)
    if (!isResend && resend !== 'false' && resend !== '0') {
      throw badRequest(`The header ${names.resend} must be true, false, 1 or 0.`)
    }
    if (cutDeepHeaders(headers)) throw tooLarge(`The headers are nested more than ${MOST_HEADER_DEPTH} levels deep.`)
    if (content.length > runtime.maxBodyBytes) {
      throw tooLarge(`The body has ${content.length} bytes, and the limit is ${runtime.maxBodyBytes}.`)
    }
    const { operation, value, fingerprint, fault } = codec.decode(content, properties.contentType, runtime.maxDepth)
    job.fingerprint = fingerprint
    request.operation = operation ?? request.operation
    readOperation(job, runtime)
    job.fault ??= fault
    checkIds(job, properties, isResend)
    return { job, value, unreadable: undefined }
  } catch (error) {
    return { job, value: undefined, unreadable: asFailure(error) }
  }
}

/** When a request was first sent, in seconds, or why that is not known. */
function readSentAt({ message, recordedAt }: Submission, header: string): number | { unknown: string } {
  const { headers, timestamp } = message.properties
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

function readDelegation(job: Job, actedFor: string | undefined, header: string): void {
  if (actedFor === undefined) return
  job.delegated = true
  if (!/^\s*\d{1,15}\s*$/.test(actedFor)) throw badRequest(`The header ${header} must be a user's number.`)
  job.request.user = Number(actedFor)
}

function readOperation(job: Job<Submission>, runtime: Runtime): void {
  const name = job.request.operation
  if (!name) throw badRequest('A JSON request needs its operation in the type property.')
  if (job.origin.operations?.includes(name) !== false) job.operation = runtime.operations.get(name)
  if (job.operation) return
  job.fault = new Failure(404, 'unknown-operation', `There is no operation ${JSON.stringify(name.slice(0, 100))}.`)
  // Otherwise it is looked up: an earlier deploy may have answered it.
  if (!isSound(name) || job.request.id === undefined) throw job.fault
}

function checkIds({ request, operation }: Job, { messageId, correlationId }: Properties, isResend: boolean): void {
  if ((messageId && !isSound(messageId)) || (correlationId && !isSound(correlationId))) {
    throw badRequest(
      'The messageId and the correlationId must be UTF-8 text of up to 255 bytes, without NUL or U+FFFD.',
    )
  }
  if (request.id !== undefined || operation?.definition.readOnly) return
  throw badRequest(
    isResend
      ? "A resend needs the first message's id in the correlationId property."
      : 'The messageId property is required: it is the id under which the request can be resent.',
  )
}
