import { backoff } from './backoff.js'
import { checkOptions, type Demands, wholeNumber } from './check-options.js'
import { duration } from './settings.js'
import { describeError } from './setup-error.js'

const FIRST_DELAY_MS = 500
const DEFAULT = { for: '1h', maxDelay: '5m' }

/** How a failing one-way request is retried before it is parked. With both limits, the first that is reached counts. */
export interface RetryOptions {
  /** How long after its first failure it is still tried, such as `24h`. Default: an hour, unless `attempts` is given. */
  for?: string
  /** How often it is tried, the first time included. */
  attempts?: number
  /** The longest wait between two attempts. The wait doubles from half a second. Default `5m`. */
  maxDelay?: string
}

/** Those options, read. */
export interface RetryPolicy {
  readonly forMs: number | undefined
  readonly attempts: number | undefined
  readonly maxDelayMs: number
}

const OPTIONS: Demands<RetryOptions> = { for: true, attempts: wholeNumber(1), maxDelay: true }

/** @throws TypeError that names the option at fault. */
export function retryPolicy(options: RetryOptions = {}): RetryPolicy {
  checkOptions('retry', options, OPTIONS)
  const read = (name: 'for' | 'maxDelay'): number => {
    try {
      return duration(String(options[name] ?? DEFAULT[name]))
    } catch (error) {
      throw new TypeError(`retry.${name}: ${describeError(error)}`)
    }
  }
  const forMs = options.for === undefined ? undefined : read('for')
  return { forMs, attempts: options.attempts, maxDelayMs: read('maxDelay') }
}

/**
 * How long to wait for the next attempt, or `undefined` if there is to be none.
 * @param defaultAttempts The worker's limit, for a policy that has none of its own.
 */
export function nextDelay(
  policy: RetryPolicy,
  failures: { readonly attempts: number; readonly failingForMs: number },
  defaultAttempts: number | undefined,
): number | undefined {
  const attempts = policy.attempts ?? (policy.forMs === undefined ? defaultAttempts : undefined)
  const forMs = policy.forMs ?? (attempts === undefined ? duration(DEFAULT.for) : Infinity)
  const leftMs = forMs - failures.failingForMs
  if (failures.attempts >= (attempts ?? Infinity) || leftMs <= 0) return undefined
  return Math.min(leftMs, backoff(failures.attempts, FIRST_DELAY_MS, policy.maxDelayMs))
}
