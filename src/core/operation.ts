import type { Failure } from './failure.js'
import type { Definition, FailureHook, Step } from './handler.js'
import { type RetryPolicy, retryPolicy } from './retry-policy.js'
import { errorFields, type Logger } from './logger.js'
import { SHORT_STRING_BYTES } from './message.js'
import { SetupError } from './setup-error.js'
import type { App } from './app.js'

const DEFAULT_TIMEOUT_MS = 30_000

/** Stands for every operation that no handler serves, so that callers cannot make up names in metrics and tables. */
export const UNKNOWN_OPERATION = '(unknown)'

/** A handler with its name, and with the app's defaults filled in. */
export interface Operation {
  readonly name: string
  readonly definition: Definition
  readonly steps: readonly Step[]
  readonly onFailure: FailureHook | undefined
  readonly timeoutMs: number
  readonly concurrency: number
  readonly holdKey: boolean
  readonly retry: RetryPolicy
  /** How its requests share transactions: not at all, one after another, or as one set. */
  readonly form: 'own' | 'shared' | 'set'
  /** The body for a failure in the operation's own words, if it has any. A mistake in them is logged. */
  readonly word: (failure: Failure, input: unknown, encode: (fields: unknown) => string) => string | undefined
}

/** The app's operations by name. @throws SetupError for what cannot be served. */
export function operationsOf(app: App, logger: Logger): Map<string, Operation> {
  const entries = Object.entries(app.handlers ?? {})
  if (entries.length === 0) throw new SetupError('There are no handlers to serve.')
  return new Map(
    entries.map(([name, handler]) => {
      const definition = handler?.definition
      if (!definition) throw new SetupError(`The handler of "${name}" was not made by handler().`)
      if (!/^[\p{L}_][\p{L}\d_.-]*$/u.test(name) || Buffer.byteLength(name) > SHORT_STRING_BYTES) {
        throw new SetupError(`"${name}" cannot name an XML element: use a letter, then letters, digits, _ . or -.`)
      }
      if (name === 'error') throw new SetupError('No operation may be named "error": its XML reply would read as one.')
      const steps = [...(app.steps ?? []), ...(definition.steps ?? [])]
      // A step wraps one request, so a set-based handler with steps gets its requests one at a time.
      const form = definition.shareTransaction ? 'shared' : definition.runMany && steps.length === 0 ? 'set' : 'own'
      const {
        onFailure = app.onFailure,
        timeoutMs = DEFAULT_TIMEOUT_MS,
        concurrency = Infinity,
        holdKey = true,
      } = definition
      const word: Operation['word'] = (failure, input, encode) => {
        try {
          const fields = definition.wordFailure?.(failure, input)
          return fields === undefined ? undefined : encode(fields)
        } catch (error) {
          logger.error({ operation: name, ...errorFields(error) }, 'wordFailure failed, so the general body is sent')
          return undefined
        }
      }
      const retry = retryPolicy(definition.retry)
      return [name, { name, definition, steps, onFailure, timeoutMs, concurrency, holdKey, retry, form, word }]
    }),
  )
}
