/** The AMQP properties that Reprise reads or writes. */
export interface Properties {
  messageId?: string
  userId?: string
  replyTo?: string
  correlationId?: string
  contentType?: string
  type?: string
  /** Milliseconds, as text. */
  expiration?: string
  /** Seconds since 1970. */
  timestamp?: number
  headers?: Record<string, unknown>
}

/** A request or a reply as it travels, whether by the broker, a table or a file. */
export interface Message {
  readonly properties: Properties
  readonly content: Buffer
  /** Only a message that comes straight from the broker has these. */
  readonly fields?: { readonly routingKey: string }
}

/** The most bytes in an AMQP short string: an id, a queue's name, a header's name. */
export const SHORT_STRING_BYTES = 255

/**
 * Whether amqplib may have altered a short string: it turns invalid UTF-8 into U+FFFD. Two binary ids could then
 * collide, and the longer text might not fit into a reply.
 */
export const isMangled = (text: string): boolean => text.includes('\uFFFD')
