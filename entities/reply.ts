import { EntitySchema } from 'typeorm'
import { replyTableName, type ReplyTableOptions } from './reply-table.js'
import { table } from './table.js'

/** A row of the reply table. */
export interface ReplyRow {
  requestId: string
  operation: string
  sender: string
  userId: string
  status: number
  processedAt: Date
  /** Of the request's format and input, to tell a resend from a reused id. */
  fingerprint: string
  /** The handler's own headers, as JSON. */
  headers: string | null
  /** `null` once the reply has passed its retention. */
  body: string | null
}

/** Stored replies, for reading. Deleting a row lets its request run again. */
export const replyEntity = (options?: ReplyTableOptions): EntitySchema<ReplyRow> =>
  new EntitySchema<ReplyRow>({
    ...table('RepriseReply', replyTableName(options)),
    columns: {
      requestId: { name: 'request_id', type: 'text', primary: true },
      operation: { type: 'text', primary: true },
      sender: { type: 'bigint', primary: true },
      userId: { name: 'user_id', type: 'bigint', primary: true },
      status: { type: 'smallint' },
      processedAt: { name: 'processed_at', type: 'timestamptz' },
      fingerprint: { type: 'text' },
      headers: { type: 'text', nullable: true },
      body: { type: 'text', nullable: true },
    },
  })
