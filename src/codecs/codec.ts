import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Failure } from '../core/failure.js'
import type { ReplyFormat } from '../core/request.js'

/** A request's body, read. */
export interface Decoded {
  /** The operation that the body itself names. Only XML does. */
  readonly operation: string | undefined
  /**
   * The input as plain data, before any schema. From XML, every leaf is a string, or null for `xsi:nil`. From JSON, a
   * number that is too long for a double is its text.
   */
  readonly value: unknown
  /** Equal for bodies of one format with the same input, however they are spaced, quoted or ordered. It is stored. */
  readonly fingerprint: string
  /** Why `value` cannot be trusted. As with invalid input, this is the answer unless the request has a stored reply. */
  readonly fault: Failure | undefined
}

/** A schema's verdict. It is a promise only if the schema is asynchronous. */
export type Validated<T> = StandardSchemaV1.Result<T> | Promise<StandardSchemaV1.Result<T>>

/** One format of request and reply bodies. */
export interface Codec extends ReplyFormat {
  readonly format: 'xml' | 'json'
  /**
   * @param contentType The message's own, for its `charset`.
   * @throws Failure 400 that names the cause and the place, or 413 past `maxDepth` levels of nesting.
   */
  decode(body: Buffer, contentType: string | undefined, maxDepth: number): Decoded
  /**
   * Checks a decoded value against a schema, first giving it the types that the format could not express.
   * @param value As `decode` gave it, and not a copy. It is not changed.
   */
  validate<T>(value: unknown, schema: StandardSchemaV1<unknown, T>): Validated<T>
  /** The body of a request. @throws TypeError for a value that the format cannot carry whole. */
  encodeRequest(operation: string, input: unknown): string
  /** A reply's fields, as a caller sees them. The general error body gives `{ error: { code, message } }`. */
  decodeReply(body: Buffer | string): unknown
}
