import type { Sql } from '../core/sql.js'
import { findWaiting, type Waiting } from '../store/waiting/status.js'
import { listParked, type Parked } from './parked.js'
import { findReplies, type ReplyFilter, type StoredReply } from './replies.js'

/** All that the database knows of a request id. */
export interface LookUp {
  replies: StoredReply[]
  parked: Parked[]
  waiting: (Waiting & { why: string })[]
}

/** What an empty look-up does and does not prove. */
export const NOTHING_KNOWN =
  'It has not committed: it may be in the queue, have failed, or never have been sent. ' +
  'Read-only operations and keys past the horizon leave no record.'

/** What a deferred request waits for, in an operator's words. */
function explain({ reason, pausedOperation, attempts, failingSince, behindParked, behindRequest }: Waiting): string {
  switch (reason) {
    case 'paused':
      return `Waiting for "reprise resume ${pausedOperation}".`
    case 'retry':
      return `Waiting for its next attempt. It has failed ${attempts === 1 ? 'once' : `${attempts} times`}${failingSince ? ` since ${failingSince}` : ''}.`
    case 'crash':
      return 'Waiting to run again. A worker crashed or froze while it was in progress.'
    case 'key':
      if (behindParked !== null)
        return `Held back by its ordering key, until parked record ${behindParked} is redriven or discarded.`
      return `Held back by its ordering key, behind ${behindRequest === null ? 'an earlier request' : `the request ${JSON.stringify(behindRequest)}`}.`
    case 'busy':
      return 'Waiting for its turn. Its operation has a backlog.'
    case 'due':
      return 'Waiting for a worker, or running now.'
  }
}

/** Answers "did this request happen?". The filter narrows the replies alone. */
export async function lookUp(sql: Sql, id: string, filter?: ReplyFilter): Promise<LookUp> {
  // In the order in which a request moves by itself, so that one that moves meanwhile is still seen.
  const waiting = (await findWaiting(sql, id)).map((row) => ({ ...row, why: explain(row) }))
  const parked = await listParked(sql, { requestId: id })
  return { replies: await findReplies(sql, id, filter), parked, waiting }
}
