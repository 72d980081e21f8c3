import type { EntityManager } from 'typeorm'
import { codecFor } from '../codecs/index.js'
import { restoreProperties } from '../core/stored-properties.js'
import { sqlOf } from '../postgres/sql.js'
import { listMessages } from '../store/outbox.js'

/** A message that a committed request has published. */
export interface PublishedMessage {
  exchange: string
  routingKey: string
  type: string
  messageId: string
  contentType: string
  headers: Record<string, unknown>
  /** JSON as its value, and any other content as a Buffer. */
  payload: unknown
}

/** Everything in the outbox, oldest first. */
export async function readOutbox(db: EntityManager): Promise<PublishedMessage[]> {
  return (await listMessages(sqlOf(db))).map(({ exchange, routingKey, properties, body }) => {
    const { type = '', messageId = '', contentType = '', headers = {} } = restoreProperties(properties)
    const payload: unknown = codecFor(contentType).format === 'json' ? JSON.parse(body.toString()) : body
    return { exchange, routingKey, type, messageId, contentType, headers, payload }
  })
}
