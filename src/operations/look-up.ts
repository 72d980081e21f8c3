import { isoTime, type Sql } from '../database/sql.js'
import type { Properties } from '../protocol/message.js'
import { listParked, type Parked } from './parked.js'
import { findReplies, type ReplyFilter, type StoredReply } from './replies.js'

/** A request that a worker has set aside, and will take up again by itself. */
export interface Waiting {
  queue: string
  login: string | null
  /** The paused operation that it waits for. Without one it waits until `dueAt`. */
  pausedOperation: string | null
  dueAt: string
  attempts: number
}

/** All that the database knows of a request id. */
export interface LookUp {
  replies: StoredReply[]
  parked: Parked[]
  waiting: Waiting[]
}

/** What an empty look-up does and does not prove. */
export const NOTHING_KNOWN =
  'It has not committed: it may be in the queue, have failed, or never have been sent. ' +
  'Read-only operations and keys past the horizon leave no record.'

async function findWaiting(sql: Sql, id: string): Promise<Waiting[]> {
  const rows = await sql<Omit<Waiting, 'login'> & { properties: string }>(
    `SELECT queue, paused_operation AS "pausedOperation", ${isoTime('due_at')} AS "dueAt", attempts, properties
     FROM reprise_data.waiting WHERE strpos(properties, $1) > 0 ORDER BY id`,
    [`Id":${JSON.stringify(id)}`],
  )
  return rows.flatMap(({ properties, ...row }) => {
    const { messageId, correlationId, userId = null } = JSON.parse(properties) as Properties
    return messageId === id || correlationId === id ? { ...row, login: userId } : []
  })
}

/** Answers "did this request happen?". The filter narrows the replies alone. */
export async function lookUp(sql: Sql, id: string, filter?: ReplyFilter): Promise<LookUp> {
  // In the order in which a request moves by itself, so that one that moves meanwhile is still seen.
  const waiting = await findWaiting(sql, id)
  const parked = await listParked(sql, { requestId: id })
  return { replies: await findReplies(sql, id, filter), parked, waiting }
}
