import type { Failure } from './failure.js'
import type { Request } from './request.js'

/** Headers that a handler sets. */
export type OwnHeaders = Record<string, string | number | boolean>

/** How a request ended. */
export interface Outcome {
  readonly status: number
  readonly body: string
  readonly headers?: OwnHeaders | undefined
  /** ISO 8601 with microseconds. Present exactly when the request's key is stored, which makes the outcome final. */
  readonly processedAt?: string | undefined
  readonly replayed: boolean
  /** How it ended at the time, when the reply has expired. */
  readonly originalStatus?: number
  readonly failure?: Failure | undefined
}

/** The body for a failure: in the operation's own words if it has any, and if they can be sent. */
export function failureBody({ operation, format }: Request, failure: Failure, input: unknown): string {
  const own = operation?.word(failure, input, (fields) => format.encodeReply(operation.name, fields))
  return own ?? format.encodeError(failure.code, failure.message)
}

/** The outcome of a failure that is not stored. */
export const failed = (request: Request, failure: Failure, input?: unknown): Outcome => ({
  status: failure.status,
  body: failureBody(request, failure, input),
  replayed: false,
  failure,
})
