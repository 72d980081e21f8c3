import { EntitySchema } from 'typeorm'
import { OUTBOX_COLUMNS, PARKED_COLUMNS, WAITING_COLUMNS } from './columns.js'
import { table } from './table.js'

/** What every message in a table has. */
interface HeldRow {
  id: string
  /** Its AMQP properties, as JSON. */
  properties: string
  body: Buffer
}

/** A row of `reprise_data.waiting`. */
export interface WaitingRow extends HeldRow {
  queue: string
  /** Empty until a worker has read the request. */
  operation: string
  /** When it may be claimed; under a lease, when that runs out. `null` while it waits behind its ordering key. */
  runAt: Date | null
  /** The same for a row that no worker newer than 0.1.0 has touched. Otherwise infinity. */
  dueAt: Date
  orderingKey: string | null
  oneWay: boolean
  /** It is here only because its operation is busy. */
  overflow: boolean
  /** Whether the app's code has begun on it under this lease. `null` unless it was in a worker that may have crashed. */
  started: boolean | null
  /** Equal for copies of one request. */
  digest: string | null
  /** Where its newest copies want the reply, each as JSON. */
  replyAddresses: string[] | null
  deferredAt: Date
  failingSince: Date | null
  lastError: string | null
  pausedOperation: string | null
  /** The worker that has taken it up. */
  leasedBy: string | null
  attempts: number
  crashes: number
}

/** Deferred requests: taken from the broker, and not yet finished. For reading. */
export const WaitingEntity = new EntitySchema<WaitingRow>({
  ...table('RepriseWaiting', 'waiting'),
  columns: WAITING_COLUMNS,
})

/** A row of `reprise_data.outbox`. */
export interface OutboxRow extends HeldRow {
  messageId: string
  /** The operation that published it. */
  operation: string
  exchange: string
  routingKey: string
  createdAt: Date
  dueAt: Date
  attempts: number
  /** The login under which it is relayed, once that is settled. */
  login: string | null
  sentAt: Date | null
  /** Why the broker did not take it. */
  lastError: string | null
}

/** The messages that handlers published. For reading. */
export const OutboxEntity = new EntitySchema<OutboxRow>({
  ...table('RepriseOutbox', 'outbox'),
  columns: OUTBOX_COLUMNS,
})

/** A row of `reprise_data.parked`. */
export interface ParkedRow extends HeldRow {
  kind: 'request' | 'message'
  cause: string
  detail: string
  operation: string | null
  requestId: string | null
  login: string | null
  onBehalfOf: string | null
  exchange: string | null
  /** The request's queue, or the message's routing key. */
  queue: string
  /** Keeps one delivery from being parked twice. */
  digest: string | null
  parkedAt: Date
  /** The ordering key that it holds, and its place among that key's requests in `waiting`. */
  orderingKey: string | null
  position: string | null
}

/** Requests and outbox messages that await an operator. For reading; `reprise parked` changes them. */
export const ParkedEntity = new EntitySchema<ParkedRow>({
  ...table('RepriseParked', 'parked'),
  columns: PARKED_COLUMNS,
})
