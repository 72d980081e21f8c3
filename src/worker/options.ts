import { BROKER_OPTIONS, type BrokerOptions } from '../amqp/broker.js'
import { checkOptions, type Demands, isMilliseconds, isText, listOf, wholeNumber } from '../core/check-options.js'
import { type App, APP_OPTIONS } from '../core/app.js'
import type { Events } from '../core/events.js'
import { setting } from '../core/settings.js'
import { SetupError } from '../core/setup-error.js'

/** A request queue, with the operations that it accepts. Default: all of them. */
export interface QueueOptions {
  name: string
  operations?: readonly string[]
}

/** What `serve` takes. Each default comes from the setting of the same name. */
export interface ServeOptions extends App, BrokerOptions {
  /** Default: `REPRISE_QUEUE`, or `reprise.requests`. */
  queues?: readonly (string | QueueOptions)[]
  /** For a queue that does not exist yet. Default: quorum. */
  queueType?: 'quorum' | 'classic'
  /** Most bytes of prefetched requests per queue. Default 16 MiB. */
  maxHeldBytes?: number
  /** Attempts before a failing one-way request is parked, unless its handler has `retry`. Default: an hour of them. */
  oneWayAttempts?: number
  /** How long reply bodies and sent outbox messages are kept. Default 7 days. */
  retentionMs?: number
  /** A folder to which each committed request is appended, for `reprise replay --direct`. */
  journal?: string
  /** Serves `/healthz`, `/readyz` and `/metrics`. 0 takes a free port. */
  httpPort?: number
  /** Default 127.0.0.1. */
  httpHost?: string
}

export const SERVE_OPTIONS: Demands<ServeOptions> = {
  ...APP_OPTIONS,
  ...BROKER_OPTIONS,
  queues: ['a list', Array.isArray],
  queueType: ['quorum or classic', (value) => value === 'quorum' || value === 'classic'],
  maxHeldBytes: wholeNumber(1),
  oneWayAttempts: wholeNumber(1),
  retentionMs: isMilliseconds,
  journal: isText,
  httpPort: wholeNumber(0, 65535),
  httpHost: isText,
}

/** A running worker. */
export interface Worker {
  readonly events: Events
  /** Whether it is consuming, and can reach the database. */
  readonly ready: boolean
  /** The port of the HTTP endpoints, if they are served. */
  readonly httpPort: number | undefined
  /** Finishes started requests, leaves the others to the broker, and disconnects. The DataSource stays open. */
  stop(): Promise<void>
}

/** The queues that the options name. @throws SetupError if they cannot be served. */
export function queuesOf({ queues = setting('queue'), handlers }: ServeOptions): QueueOptions[] {
  const all = queues.map((queue) => (typeof queue === 'string' ? { name: queue } : queue))
  if (all.length === 0 || all.some(({ name }) => !name)) throw new SetupError('A worker needs queues, with names.')
  for (const queue of all)
    checkOptions('A queue of serve()', queue, { name: true, operations: listOf('names', isText) })
  const twice = all.find(({ name }, index) => all.findIndex((other) => other.name === name) < index)
  if (twice) throw new SetupError(`The queue "${twice.name}" is listed twice.`)
  const unknown = all.flatMap(({ operations = [] }) => operations).find((name) => !Object.hasOwn(handlers, name))
  if (unknown !== undefined) throw new SetupError(`A queue lists the operation "${unknown}", which has no handler.`)
  return all
}
