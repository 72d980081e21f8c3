import { EventEmitter } from 'node:events'
import { errorFields, type Logger } from './logger.js'

/** A request has its answer. */
export interface Answered {
  /** Absent unless a handler has this name, so that callers cannot invent values. */
  readonly operation: string | undefined
  readonly id: string | undefined
  readonly user: number | undefined
  readonly status: number
  readonly replayed: boolean
  /** From its arrival in the worker. */
  readonly durationMs: number
}

/** A message in the outbox, without its content. */
export interface OutboxEntry {
  /** Its row. */
  readonly id: string
  readonly exchange: string
  readonly routingKey: string
  readonly bytes: number
}

/** What a worker tells its listeners. Logs and metrics listen here, and cost the chain nothing. */
export interface WorkerEvents {
  answered: [request: Answered]
  /** A transaction began for `size` requests. */
  group: [operation: string | undefined, size: number]
  /** `size` requests will run again after a transient SQL error. */
  retried: [operation: string | undefined, size: number]
  /** A transaction with these outbox messages committed. */
  outboxFilled: [messages: readonly OutboxEntry[]]
  /** The broker confirmed `count` outbox messages. */
  relayed: [count: number]
  parked: [cause: ParkCause]
  /** A reply's queue no longer exists. */
  replyLost: []
}

/** Why a request or an outbox message was parked. */
export type ParkCause = 'invalid' | 'refused' | 'failed' | 'crash' | 'reply-refused' | 'unroutable' | 'undeliverable'

export type Events = EventEmitter<WorkerEvents>

/** An emitter on which a listener that throws or rejects is logged, and keeps nothing else from happening. */
export function createEvents(logger: Logger): Events {
  const events = new EventEmitter()
  events.emit = (name, ...values: unknown[]) => {
    const log = (error: unknown): void => logger.error({ event: name, ...errorFields(error) }, 'A listener failed')
    const listeners = events.rawListeners(name) as ((...values: unknown[]) => unknown)[]
    for (const listener of listeners) {
      try {
        const result = listener.apply(events, values)
        if (result instanceof Promise) result.catch(log)
      } catch (error) {
        log(error)
      }
    }
    return listeners.length > 0
  }
  return events as Events
}
