import type { EntityManager } from 'typeorm'
import { codecFor } from '../codecs/index.js'
import { restoreProperties } from '../protocol/stored-properties.js'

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

interface Row {
  exchange: string
  routing_key: string
  properties: string
  body: Buffer
}

/** Everything in the outbox, oldest first. */
export async function readOutbox(db: EntityManager): Promise<PublishedMessage[]> {
  const rows = await db.query<Row[]>(
    'SELECT exchange, routing_key, properties, body FROM reprise_data.outbox ORDER BY id',
  )
  return rows.map(({ exchange, routing_key: routingKey, properties, body }) => {
    const { type = '', messageId = '', contentType = '', headers = {} } = restoreProperties(properties)
    const payload: unknown = codecFor(contentType).format === 'json' ? JSON.parse(body.toString()) : body
    return { exchange, routingKey, type, messageId, contentType, headers, payload }
  })
}
