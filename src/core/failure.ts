import { checkOptions } from './check-options.js'

// An app may load a second copy of this package (a global `reprise`, or a loader), so `instanceof` will not do.
const failureBrand = Symbol.for('reprise.failure')
const refusalBrand = Symbol.for('reprise.refusal')

const has = (value: unknown, brand: symbol): boolean => typeof value === 'object' && value !== null && brand in value

/** Why a request did not succeed, as its caller is told. */
export class Failure extends Error {
  override readonly name: string = 'Failure'
  readonly [failureBrand] = true

  constructor(
    /** The reply's `status` header. */
    readonly status: number,
    /** Stable, for programs. */
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options)
    if (typeof code !== 'string') throw new TypeError(`A failure's code must be text, not ${typeof code}`)
    if (!Number.isInteger(status) || status < 400 || status > 599) {
      throw new RangeError(`A failure's status must be from 400 to 599; got ${status}`)
    }
  }
}

/** A handler's "no". Its writes are undone, and the answer is stored: every resend gets it too. */
export class Refusal extends Failure {
  override readonly name: string = 'Refusal'
  readonly [refusalBrand] = true

  /** @param options.status From 400 to 499, but not 410, which means an expired reply. Default 409. */
  constructor(code: string, message: string, given: { status?: number } & ErrorOptions = {}) {
    checkOptions('new Refusal()', given, { status: true, cause: true })
    const { status = 409, ...options } = given
    if (!Number.isInteger(status) || status < 400 || status > 499 || status === 410) {
      throw new RangeError(`A refusal's status must be from 400 to 499, and not 410; got ${status}`)
    }
    super(status, code, message, options)
  }
}

/** Whether a thrown or returned value is a {@link Failure}. */
export const isFailure = (value: unknown): value is Failure => has(value, failureBrand)

/** Whether a thrown or returned value is a {@link Refusal}. */
export const isRefusal = (value: unknown): value is Refusal => has(value, refusalBrand)

/** Status 400: the request is malformed, and nothing ran. */
export const badRequest = (message: string): Failure => new Failure(400, 'bad-request', message)

/** Status 413: the request is past a stated limit, and nothing ran. */
export const tooLarge = (message: string): Failure => new Failure(413, 'too-large', message)

/** Status 500. The cause goes to logs and hooks, never to the caller. */
export const internal = (cause: unknown): Failure =>
  new Failure(500, 'internal', 'The request failed. Resend it under the same id.', { cause })

/** Status 503: nothing is wrong with the request, but it cannot run now. */
export const unavailable = (message: string): Failure => new Failure(503, 'unavailable', message)

/** Status 503, for a request whose operation is paused. */
export class Paused extends Failure {
  constructor(operation: string) {
    super(503, 'unavailable', `The operation ${operation} is paused. Resend later under the same id.`)
  }
}

/** What a thrown value means for the caller. Only a deliberate 4xx keeps its own words. */
export const asFailure = (error: unknown): Failure => (isFailure(error) && error.status < 500 ? error : internal(error))

/** Status 500, for a request that crashed workers. */
export const parked = (): Failure =>
  new Failure(500, 'parked', 'The request crashed workers, and awaits an operator. Resend it later under the same id.')
