import { EntitySchema } from 'typeorm'
import { table } from './table.js'

/** What every message in a table has. */
interface HeldRow {
  id: string
  /** Its AMQP properties, as JSON. */
  properties: string
  body: Buffer
}

const held = {
  id: { type: 'bigint', primary: true, generated: 'increment' },
  properties: { type: 'text' },
  body: { type: 'bytea' },
} as const

/** A row of `reprise_data.waiting`. */
export interface WaitingRow extends HeldRow {
  queue: string
  dueAt: Date
  pausedOperation: string | null
  /** The worker that has taken it up. */
  leasedBy: string | null
  attempts: number
  crashes: number
}

/** Requests that wait for a retry, or for the end of a pause. For reading. */
export const WaitingEntity = new EntitySchema<WaitingRow>({
  ...table('RepriseWaiting', 'waiting'),
  columns: {
    ...held,
    queue: { type: 'text' },
    dueAt: { name: 'due_at', type: 'timestamptz' },
    pausedOperation: { name: 'paused_operation', type: 'text', nullable: true },
    leasedBy: { name: 'leased_by', type: 'uuid', nullable: true },
    attempts: { type: 'integer' },
    crashes: { type: 'integer' },
  },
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
}

/** The messages that handlers published. For reading. */
export const OutboxEntity = new EntitySchema<OutboxRow>({
  ...table('RepriseOutbox', 'outbox'),
  columns: {
    ...held,
    messageId: { name: 'message_id', type: 'text' },
    operation: { type: 'text' },
    exchange: { type: 'text' },
    routingKey: { name: 'routing_key', type: 'text' },
    createdAt: { name: 'created_at', type: 'timestamptz' },
    dueAt: { name: 'due_at', type: 'timestamptz' },
    attempts: { type: 'integer' },
    login: { type: 'text', nullable: true },
    sentAt: { name: 'sent_at', type: 'timestamptz', nullable: true },
  },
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
}

/** Requests and outbox messages that await an operator. For reading; `reprise parked` changes them. */
export const ParkedEntity = new EntitySchema<ParkedRow>({
  ...table('RepriseParked', 'parked'),
  columns: {
    ...held,
    kind: { type: 'text' },
    cause: { type: 'text' },
    detail: { type: 'text' },
    operation: { type: 'text', nullable: true },
    requestId: { name: 'request_id', type: 'text', nullable: true },
    login: { type: 'text', nullable: true },
    onBehalfOf: { name: 'on_behalf_of', type: 'bigint', nullable: true },
    exchange: { type: 'text', nullable: true },
    queue: { type: 'text' },
    digest: { type: 'text', nullable: true },
    parkedAt: { name: 'parked_at', type: 'timestamptz' },
  },
})
