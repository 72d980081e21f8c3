// The one statement with which a group learns all that it needs of several tables. Each of them lends its part.
import { NOTE_ROLE, type TransactionLimits, XID } from '../postgres/begin.js'
import type { Connection } from '../postgres/connection.js'
import { array, arrayOf } from '../postgres/sql.js'
import { type Crashed, crashedRequests } from './parked.js'
import { isPaused } from './paused.js'
import { foundReplies, type FoundReply, keyParameters, type ReplyKey } from './replies.js'
import { ANY_KEY_HELD, type HeldKey, heldKeys } from './waiting/keys.js'

/** What a group asks. */
export interface Question extends TransactionLimits {
  readonly keys: readonly ReplyKey[]
  readonly operation: string | undefined
  /** The ordering keys whose deferred requests come first, and the queues to look in. */
  readonly orderingKeys: readonly string[]
  readonly queues: readonly string[]
  readonly mostBytesPerReply: number
}

/** What the database answers. */
export interface Found {
  /** By the index of their key. */
  readonly replies: readonly (FoundReply | undefined)[]
  readonly paused: boolean
  readonly crashed: readonly Crashed[]
  readonly heldKeys: readonly HeldKey[]
  /** The database's time, in seconds. */
  readonly now: number
  /** The transaction's id. It is empty without keys to store, and null if the database is read-only. */
  readonly xid: string | null
  /** The connection's process on the server. */
  readonly pid: string
}

type State = [position: '0', json: string, now: string, xid: string | null, pid: string, settings: string, unused: null]
type Answers = [paused: boolean, crashed: Crashed[] | null, anyKeyHeld: boolean | null, held: HeldKey[] | null]

/** A plan made while a table is small must not be a sequential scan, for it stays in use as the table grows. */
export const BEFORE_LOOK_UP = 'SET LOCAL enable_seqscan = off'

/**
 * It also sets the transaction's limits, and turns `enable_seqscan` back on. Its arrays are hidden from the planner,
 * which would otherwise make a plan for each size of group.
 */
const statementOf = (table: string, anyKeyHeld: string, held: string): string => `
  ${foundReplies(table, array(5, 'int'), '$6')}
  UNION ALL SELECT 0, json_build_array(${isPaused('$7')}, ${crashedRequests('$7')}, ${anyKeyHeld}, ${held})::text,
    extract(epoch FROM now())::text,
    CASE WHEN NOT $8 THEN '' WHEN current_setting('transaction_read_only') = 'off' THEN ${XID} END,
    pg_backend_pid()::text,
    set_config('enable_seqscan', NULL, true) || set_config('lock_timeout', $9, true) ||
      set_config('idle_in_transaction_session_timeout', $10, true) || ${NOTE_ROLE},
    NULL`

/**
 * The lookup, for a reply table. `BEFORE_LOOK_UP` must precede it. Mostly no ordering key at all is held, so a group's
 * keys are sent only while the last answer says that some is.
 */
export function lookUpIn(table: string): (connection: Connection, question: Question) => Promise<Found> {
  const unordered = statementOf(table, 'NULL', 'NULL')
  const anyKey = statementOf(table, ANY_KEY_HELD, 'NULL')
  const eachKey = statementOf(table, ANY_KEY_HELD, heldKeys(array(11, 'text'), array(12, 'text')))
  let wasAnyKeyHeld = false
  return async function lookUp(connection, question): Promise<Found> {
    const { keys, orderingKeys } = question
    const statement = orderingKeys.length === 0 ? unordered : wasAnyKeyHeld ? eachKey : anyKey
    const rows = await connection.rows<FoundReply | State>(statement, [
      ...keyParameters(keys),
      arrayOf(keys, (_, index) => index + 1),
      question.mostBytesPerReply,
      question.operation ?? null,
      keys.length > 0,
      question.lockTimeoutMs,
      question.idleLimitMs,
      ...(statement === eachKey ? [question.queues, arrayOf(orderingKeys, (key) => key)] : []),
    ])
    const [, json, now, xid, pid] = rows.find((row) => row[0] === '0') as State
    const [paused, crashed, anyKeyHeld, held] = JSON.parse(json) as Answers
    wasAnyKeyHeld = anyKeyHeld ?? wasAnyKeyHeld
    if (anyKeyHeld && statement === anyKey) {
      connection.later(BEFORE_LOOK_UP)
      return lookUp(connection, question)
    }
    const replies: FoundReply[] = []
    for (const row of rows) if (row[0] !== '0') replies[Number(row[0]) - 1] = row as FoundReply
    return { replies, paused, crashed: crashed ?? [], heldKeys: held ?? [], now: Number(now), xid, pid }
  }
}
