import { EntitySchema } from 'typeorm'
import { REPLY_COLUMNS } from './columns.js'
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
export const replyEntity = (name: string): EntitySchema<ReplyRow> =>
  new EntitySchema<ReplyRow>({
    ...table('RepriseReply', name),
    columns: REPLY_COLUMNS,
  })
