import { hash } from 'node:crypto'
import { propagation } from '@opentelemetry/api'
import type { PublishOptions } from '../core/context.js'
import { toJson } from '../codecs/index.js'
import type { Request } from '../core/request.js'
import type { OutboxMessage } from '../store/outbox.js'
import type { Properties } from '../core/message.js'
import { checkHeaders, checkName, checkSize } from '../core/sendable.js'

type Published = PublishOptions & { exchange: string; routingKey: string; payload: unknown }

/** The request's message number `index`. Its id is the same in every run. @throws TypeError if it cannot be sent. */
export function outboxMessage(request: Request, index: number, published: Published): OutboxMessage {
  const { exchange, routingKey, payload, type = routingKey } = published
  const raw = payload instanceof Uint8Array || (typeof payload === 'string' && published.contentType !== undefined)
  const contentType = published.contentType ?? (raw ? 'application/octet-stream' : 'application/json')
  for (const [what, name] of Object.entries({ exchange, routingKey, type, contentType })) checkName(what, name)
  const headers = { ...published.headers }
  checkHeaders(headers)
  if (request.trace) propagation.inject(request.trace, headers)
  const messageId = hash('sha256', `${request.replyKey}\0${index}`, 'hex').slice(0, 32)
  const properties: Properties = { messageId, type, contentType, headers, timestamp: Math.floor(Date.now() / 1000) }
  const body = checkSize(Buffer.from(raw ? payload : toJson(payload)))
  return { messageId, exchange, routingKey, properties: JSON.stringify(properties), body }
}
