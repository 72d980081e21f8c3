import type { ParkCause } from './events.js'

/** Each cause, in an operator's words. */
export const PARK_CAUSES: Record<ParkCause, string> = {
  invalid: 'a one-way request was malformed, or its operation unknown',
  refused: 'a one-way request was refused',
  failed: 'a one-way request failed at every attempt',
  crash: 'the request crashed or froze workers',
  'reply-refused': 'the broker would not take the reply',
  unroutable: 'no queue was bound for an outbox message',
  undeliverable: 'the broker would not take an outbox message',
}
