import type { EntityManager } from 'typeorm'
import type { Parameter, Sql } from './sql.js'

/** Who asks for what. */
export interface RequestInfo {
  /** The request id: under the `resend` header, the first message's. Only a read-only operation may lack one. */
  readonly id: string | undefined
  readonly operation: string
  /** The user that the request acts as: the one in `on-behalf-of`, or else the sender. */
  readonly user: number
  /** The user that sent it. */
  readonly sender: number
  /** The sender's broker login. */
  readonly login: string
  /** The `ticket` header. */
  readonly ticket: string | undefined
  /** The message's headers. They are no part of the request's key or input: a resend may carry others. */
  readonly headers: Readonly<Record<string, unknown>>
  /** Only in a direct replay of a journal: when the request first succeeded (ISO 8601). Its rights were checked then. */
  readonly recordedAt?: string | undefined
}

/** Properties of a message that a handler publishes. */
export interface PublishOptions {
  /** For a Reprise queue, the operation. Default: the routing key. */
  type?: string
  headers?: Readonly<Record<string, string | number | boolean>>
  /** With this, a string payload is sent as it is, like a Buffer. Without it, the payload is sent as JSON. */
  contentType?: string
}

/** What belongs to one request. */
export interface RequestContext<Input = unknown> {
  readonly input: Input
  readonly request: RequestInfo
  /** Puts a message in the outbox. It leaves, at least once, only if this request commits. `''` is the default exchange. */
  readonly publish: (exchange: string, routingKey: string, payload: unknown, options?: PublishOptions) => void
  /** Adds a header to a successful reply. It is stored, and replayed, with it. */
  readonly setHeader: (name: string, value: string | number | boolean) => void
}

/** SQL in the transaction, past TypeORM. A statement whose every parameter is cast, as in `$1::int`, is prepared. */
export interface TransactionSql extends Sql {
  /** Sends a write without waiting for it, to save a round trip. If it fails, the whole transaction does. */
  readonly later: (text: string, values?: readonly Parameter[]) => void
}

/** What belongs to the transaction. */
export interface TransactionContext {
  /** The transaction's EntityManager. It cannot end the transaction, and refuses queries once the request is over. */
  readonly db: EntityManager
  readonly sql: TransactionSql
  /** Aborts when the run is given up, as on a timeout. Pass it to whatever the handler waits for. */
  readonly signal: AbortSignal
}

/** What a handler or a step works with. */
export interface Context<Input = unknown> extends RequestContext<Input>, TransactionContext {}
