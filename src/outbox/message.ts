import { hash } from 'node:crypto'
import { propagation } from '@opentelemetry/api'
import type { PublishOptions } from '../chain/context.js'
import { toJson } from '../codecs/index.js'
import type { Connection } from '../database/connection.js'
import { array, arrayOf, packed } from '../database/sql.js'
import type { Job } from '../engine/job.js'
import type { Properties } from '../protocol/message.js'
import { checkHeaders, checkName, checkSize } from '../protocol/sendable.js'

/** A message that a handler has published, ready to be stored. */
export interface OutboxMessage {
  readonly messageId: string
  readonly exchange: string
  readonly routingKey: string
  readonly properties: string
  readonly body: Buffer
}

type Published = PublishOptions & { exchange: string; routingKey: string; payload: unknown }

/** The request's message number `index`. Its id is the same in every run. @throws TypeError if it cannot be sent. */
export function outboxMessage(job: Job, index: number, published: Published): OutboxMessage {
  const { exchange, routingKey, payload, type = routingKey } = published
  const raw = payload instanceof Uint8Array || (typeof payload === 'string' && published.contentType !== undefined)
  const contentType = published.contentType ?? (raw ? 'application/octet-stream' : 'application/json')
  for (const [what, name] of Object.entries({ exchange, routingKey, type, contentType })) checkName(what, name)
  const headers = { ...published.headers }
  checkHeaders(headers)
  if (job.trace) propagation.inject(job.trace, headers)
  const messageId = hash('sha256', `${job.key}\0${index}`, 'hex').slice(0, 32)
  const properties: Properties = { messageId, type, contentType, headers, timestamp: Math.floor(Date.now() / 1000) }
  const body = checkSize(Buffer.from(raw ? payload : toJson(payload)))
  return { messageId, exchange, routingKey, properties: JSON.stringify(properties), body }
}

const STORE = `
  INSERT INTO reprise_data.outbox (operation, message_id, exchange, routing_key, properties, body)
  SELECT $1, id, exchange, routing_key, properties, substring($6::bytea FROM start FOR length)
  FROM unnest(${array(2, 'text')}, ${array(3, 'text')}, ${array(4, 'text')}, ${array(5, 'text')},
    ${array(7, 'int')}, ${array(8, 'int')}) m(id, exchange, routing_key, properties, start, length)`

/** Adds messages to the connection's transaction. */
export function storeMessages(connection: Connection, operation: string, messages: readonly OutboxMessage[]): void {
  connection.later(
    STORE,
    [
      operation,
      arrayOf(messages, (message) => message.messageId),
      arrayOf(messages, (message) => message.exchange),
      arrayOf(messages, (message) => message.routingKey),
      arrayOf(messages, (message) => message.properties),
      ...packed(messages.map((message) => message.body)),
    ],
    'ofOwn',
  )
}
