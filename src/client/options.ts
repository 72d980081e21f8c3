import { inspect, types } from 'node:util'
import { BROKER_OPTIONS, type BrokerOptions } from '../amqp/broker.js'
import { type Demand, type Demands, isString } from '../core/check-options.js'
import type { HeaderNames } from '../core/headers.js'
import { isUser } from '../core/users.js'
import { isTable } from './headers.js'
import { isShortText } from './request.js'

export const isSignal: Demand = [
  'an AbortSignal',
  (value) => typeof Reflect.get(Object(value), 'aborted') === 'boolean',
]

/** What `connect` takes. */
export interface ClientOptions extends BrokerOptions {
  /** The request queue. Default: the first in `REPRISE_QUEUE`, or `reprise.requests`. */
  queue?: string
  /** The deadline of calls that name none. Default 60,000. */
  timeoutMs?: number
  /** The longest silence before a first resend. It doubles with each one, from at most a day. Default 5,000. */
  resendAfterMs?: number
  /** Other names for the control headers, the same as the workers'. */
  headerNames?: Partial<HeaderNames>
}

export const CLIENT_OPTIONS: Demands<ClientOptions> = {
  ...BROKER_OPTIONS,
  queue: isShortText,
  timeoutMs: true,
  resendAfterMs: true,
  headerNames: true,
}

/** What one request may set. */
export interface CallOptions {
  /** The request id, up to 255 bytes. Derive it from your own data, and it outlives your process. Default: a UUID. */
  id?: string
  /** The deadline, over all attempts. `Infinity` waits for ever. Default: the client's. */
  timeoutMs?: number
  /** Stops the waiting. It cannot call back a request that has left. */
  signal?: AbortSignal
  /** A one-time ticket, for an operation that requires one. */
  ticket?: string
  /** The end user that a gateway acts for. The login needs the right `r_delegate`. */
  onBehalfOf?: number
  /** When an earlier call first sent this id. Workers with a horizon need it to turn away a resend past it. */
  firstSentAt?: Date
  /** Headers of your own, for handlers and steps. */
  headers?: Readonly<Record<string, string | number | boolean>>
}

export const CALL_OPTIONS: Demands<CallOptions> = {
  id: isShortText,
  timeoutMs: true,
  signal: isSignal,
  ticket: isString,
  onBehalfOf: isUser,
  firstSentAt: ['a Date, from 1970 on', (value) => types.isDate(value) && value.getTime() >= 0],
  headers: ['a plain object', isTable],
}

/** Checks a number of milliseconds, where `NaN` or 0 would otherwise mean "at once". */
export function positive(name: string, value: number): number {
  if (typeof value === 'number' && value > 0) return value
  throw new RangeError(`${name} must be a number of milliseconds above 0; got ${inspect(value)}`)
}
