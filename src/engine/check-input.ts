// The app's own checks of a decoded body: `precheck`, the schema and `orderingKey`.
import { hash } from 'node:crypto'
import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Codec } from '../codecs/codec.js'
import { asFailure, badRequest, type Failure, isFailure } from '../core/failure.js'
import type { Operation } from '../core/operation.js'
import { withTimeout } from '../core/timeout.js'
import { storable } from '../postgres/sql.js'

const ISSUES_SHOWN = 5
const LONGEST_ISSUE = 300
/** An ordering key that can stand in a table and its index as it is. */
const PLAIN_KEY = /^[^\0\p{Cs}]{0,200}$/u

/** A body's input and ordering key, or else its fault. */
export interface CheckedInput {
  readonly input?: unknown
  readonly orderingKey?: string | undefined
  readonly fault?: Failure | undefined
}

/** Why the operation turns this body away, if it does. */
export function precheck(operation: Operation | undefined, value: unknown): Failure | undefined {
  try {
    const verdict: unknown = operation?.definition.precheck?.(value)
    if (verdict == null || isFailure(verdict)) return verdict ?? undefined
    // A promise, from a check that is asynchronous by mistake, must not end the process if it rejects.
    Promise.resolve(verdict).catch(() => {})
    throw new TypeError('precheck must return a Failure or nothing, and cannot be asynchronous')
  } catch (error) {
    return asFailure(error)
  }
}

/** It never throws, and returns a promise only for an asynchronous schema. */
export function checkInput(operation: Operation, codec: Codec, value: unknown): CheckedInput | Promise<CheckedInput> {
  const { input: schema } = operation.definition
  try {
    const result = schema ? codec.validate(value, schema) : { value }
    if (!(result instanceof Promise)) return accept(operation, result)
    return withTimeout(operation.timeoutMs, result, 'The input schema timed out')
      .then((known) => accept(operation, known))
      .catch((error: unknown) => ({ fault: asFailure(error) }))
  } catch (error) {
    return { fault: asFailure(error) }
  }
}

function accept({ definition }: Operation, result: StandardSchemaV1.Result<unknown>): CheckedInput {
  if (result.issues) throw badRequest(describeIssues(result.issues))
  return { input: result.value, orderingKey: readKey(definition.orderingKey?.(result.value)) }
}

function readKey(key: unknown): string | undefined {
  if (key == null) return undefined
  if (typeof key === 'number' || typeof key === 'bigint') return String(key)
  if (typeof key !== 'string') {
    throw new TypeError('orderingKey must return text, a number or nothing, and cannot be asynchronous')
  }
  return PLAIN_KEY.test(key)
    ? key
    : `${storable(key.slice(0, 200))}…${hash('sha256', JSON.stringify(key), 'base64url')}`
}

function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  const shown = issues.slice(0, ISSUES_SHOWN).map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.')
    return (place ? `${place}: ${message}` : message).slice(0, LONGEST_ISSUE)
  })
  const more = issues.length - shown.length
  return `Invalid input. ${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}`
}
