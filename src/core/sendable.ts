// What cannot be sent must fail before the commit, for afterwards it would fail on every resend.
import type { HeaderNames } from './headers.js'
import { SHORT_STRING_BYTES } from './message.js'

/** Just under RabbitMQ's default limit on a message. */
const MOST_BODY_BYTES = 15 * 1024 * 1024
const MOST_HEADER_BYTES = 16 * 1024
/** RabbitMQ routes by these. */
const ROUTING_HEADERS = ['CC', 'BCC', '__proto__']

/** @throws RangeError for a body that the broker would turn away. */
export function checkSize<Body extends string | Buffer>(body: Body): Body {
  if (body.length * 3 <= MOST_BODY_BYTES || Buffer.byteLength(body) <= MOST_BODY_BYTES) return body
  throw new RangeError(`A reply or message may have at most ${MOST_BODY_BYTES} bytes`)
}

/** @throws TypeError for a name that AMQP or PostgreSQL cannot hold. */
export function checkName(what: string, name: unknown): void {
  const fits = typeof name === 'string' && Buffer.byteLength(name) <= SHORT_STRING_BYTES
  if (fits && name.isWellFormed() && !name.includes('\0')) return
  throw new TypeError(`${what} must be text of at most ${SHORT_STRING_BYTES} bytes, without NUL`)
}

/** @throws TypeError for headers that would not arrive as they are, or that are `reserved`. */
export function checkHeaders(headers: Readonly<Record<string, unknown>>, reserved?: HeaderNames): void {
  let bytes = 0
  for (const name of Object.keys(headers)) {
    const value = headers[name]
    checkName("A header's name", name)
    const isReserved = reserved && name !== reserved.sentAt && Object.values(reserved).includes(name)
    if (isReserved || ROUTING_HEADERS.includes(name)) {
      throw new TypeError(`The header ${name} is reserved`)
    }
    const exact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER
    if (!exact && typeof value !== 'boolean' && !(typeof value === 'string' && value.isWellFormed())) {
      throw new TypeError(`The header ${name} must be text, a boolean or a number within the safe range`)
    }
    bytes += name.length + 10 + (typeof value === 'string' ? Buffer.byteLength(value) : 0)
  }
  if (bytes > MOST_HEADER_BYTES) throw new TypeError(`Headers may have at most ${MOST_HEADER_BYTES} bytes in all`)
}
