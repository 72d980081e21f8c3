import { setting } from './settings.js'
import { SetupError } from './setup-error.js'

/** Where replies are stored. */
export interface ReplyTableOptions {
  /** The table's name, in the schema `reprise_data`. Default: `REPRISE_REPLY_TABLE`, or `replies`. */
  replyTable?: string
}

/** The reply table's name, checked so that it can stand in SQL. */
export function replyTableName({ replyTable = setting('replyTable') }: ReplyTableOptions = {}): string {
  if (/^[A-Za-z_]\w{0,49}$/.test(replyTable)) return replyTable
  throw new SetupError(`The reply table's name must be up to 50 letters, digits or underscores; got "${replyTable}".`)
}

/** The reply table, as SQL. */
export const replyTableSql = (options?: ReplyTableOptions): string => `reprise_data."${replyTableName(options)}"`

/** How a request ended. */
export interface StoredReply {
  id: string
  operation: string
  /** The user that sent the request. */
  sender: number
  /** The sender's broker logins. */
  logins: string[]
  /** The user that it acted as. */
  user: number
  status: number
  /** ISO 8601. */
  processedAt: string
  /** The handler's own headers. */
  headers: Record<string, unknown>
  /** `null` once the reply has passed its retention. */
  body: string | null
}
