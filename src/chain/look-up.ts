import { array, arrayOf, isoTime } from '../database/sql.js'
import { type Group, MOST_REPLY_BYTES } from '../engine/group.js'
import type { Job } from '../engine/job.js'
import type { Runtime } from '../engine/runtime.js'
import { begin, NOTE_ROLE, XID } from './begin.js'

/** A row of the reply table. `body` is null once it has expired, and empty if it is too large for its group. */
export type Stored = [
  position: string,
  status: string,
  fingerprint: string,
  processedAt: string,
  xid: string,
  headers: string | null,
  body: string | null,
]
type State = [
  position: '0',
  pause: string | null,
  now: string,
  parked: string | null,
  /** Null if the group has keys to store, and the database is read-only. */
  xid: string | null,
  pid: string,
  settings: string,
]

/** What the database knows of a group's requests, before any of them runs. */
export interface Facts {
  readonly stored: ReadonlyMap<Job, Stored>
  /** `backlog`: the operation runs again, but one-way requests from its pause are still waiting. */
  readonly pause: 'paused' | 'backlog' | undefined
  /** Requests that crashed workers. */
  readonly parked: readonly [id: string, login: string, onBehalfOf: number | null][]
  /** The database's time, in seconds. */
  readonly now: number
  readonly hasRight: (user: number, right: string) => boolean
}

/**
 * One statement for a whole group: its stored replies, and in row 0 the operation's state and our settings.
 * The positions are hidden from the planner, which would otherwise make a plan for each size of group.
 */
export const lookUpSql = (table: string): string => `
  SELECT k.position, r.status::text, r.fingerprint, ${isoTime('r.processed_at')}, r.xmin::text, r.headers,
    CASE WHEN octet_length(r.body) > $8 THEN '' ELSE r.body END
  FROM (
    SELECT unnest($1::text[]) AS id, unnest($2::text[]) AS operation, unnest($3::bigint[]) AS sender,
      unnest($4::bigint[]) AS user_id, unnest(${array(9, 'int')}) AS position
  ) k,
  LATERAL (
    SELECT xmin, * FROM ${table}
    WHERE request_id = k.id AND operation = k.operation AND sender = k.sender AND user_id = k.user_id LIMIT 1
  ) r
  UNION ALL SELECT 0,
    CASE WHEN EXISTS (SELECT FROM reprise_data.paused WHERE operation = $5) THEN 'paused'
      WHEN EXISTS (SELECT FROM reprise_data.waiting WHERE paused_operation = $5) THEN 'backlog' END,
    extract(epoch FROM now())::text,
    (SELECT json_agg(json_build_array(request_id, login, on_behalf_of))::text FROM reprise_data.parked
      WHERE cause = 'crash' AND operation = $5),
    CASE WHEN NOT $6 THEN '' WHEN current_setting('transaction_read_only') = 'off'
      THEN ${XID} END,
    pg_backend_pid()::text,
    set_config('enable_seqscan', NULL, true) || set_config('lock_timeout', $7, true) ||
      set_config('idle_in_transaction_session_timeout', $10, true) || ${NOTE_ROLE}`

const RIGHTS = `SELECT user_id || ' ' || name FROM reprise_data.rights WHERE user_id = ANY(${array(1, 'bigint')}::bigint[])`

/** Begins the transaction and reads the facts, in one round trip where the pool pipelines. */
export async function lookUp(group: Group, runtime: Runtime): Promise<Facts> {
  const { connection, operation, jobs, turn } = group
  const keyed = jobs.filter((job) => job.key !== undefined)
  const guarded = jobs.filter((job) => job.delegated || operation?.definition.rights)
  const users = new Set(guarded.flatMap(({ request }) => [request.sender, request.user]))
  const shelving = operation && runtime.shelving.get(operation.name)
  const [, granted, rows] = await Promise.all([
    // A plan made while the reply table is small must not be a sequential scan, for it stays in use as the table grows.
    connection.query({ text: `${begin(group, runtime)}; SET LOCAL enable_seqscan = off` }),
    users.size > 0 ? connection.rows<[string]>(RIGHTS, [[...users]]) : [],
    connection.rows<Stored | State>(runtime.statements.lookUp, [
      arrayOf(keyed, (job) => job.request.id!),
      arrayOf(keyed, (job) => job.request.operation),
      arrayOf(keyed, (job) => job.request.sender),
      arrayOf(keyed, (job) => job.request.user),
      operation?.name ?? null,
      keyed.length > 0,
      turn.lockTimeoutMs,
      Math.floor(MOST_REPLY_BYTES / jobs.length),
      arrayOf(keyed, (_, index) => index + 1),
      group.idleLimitMs,
    ]),
  ])
  const [, pause, now, parked, xid, pid] = rows.find((row) => row[0] === '0') as State
  if (xid === null) {
    // After a failover, only a new connection reaches the server that takes writes.
    connection.lose(new Error('The database is read-only'))
    throw connection.transient
  }
  if (rows.some((row) => row[6] === '')) throw new RangeError('The stored replies are too large for one group')
  group.xid = xid
  group.pid = pid
  const stored = new Map<Job, Stored>()
  for (const row of rows) if (row[0] !== '0') stored.set(keyed[Number(row[0]) - 1]!, row as Stored)
  const rights = new Set(granted.flat())
  return {
    stored,
    pause: (pause ?? (shelving ? 'backlog' : undefined)) as Facts['pause'],
    parked: parked ? (JSON.parse(parked) as Facts['parked']) : [],
    now: Number(now),
    hasRight: (user, right) => rights.has(`${user} ${right}`),
  }
}
