import type { Message } from '../../core/message.js'
import { restoreProperties } from '../../core/stored-properties.js'
import type { Sql } from '../../postgres/sql.js'
import { isPaused } from '../paused.js'
import { firstOf } from './keys.js'
import { type Description, LEASE_END, type ReplyAddress } from './row.js'

/** A request that was in progress at this many crashes is a suspect. A worker runs one suspect at a time. */
export const SUSPECT_CRASHES = 2

const CRASHES = '(crashes + (leased_by IS NOT NULL AND started IS TRUE)::int)'
const WATCHED = '(leased_by IS NOT NULL OR started IS NOT NULL)'
const IS_DUE = `run_at <= now() AND (due_at = 'infinity' OR due_at <= now())`
const BYTES = '(length(body) + octet_length(properties))'

/** A row that may be claimed. */
export interface Due {
  readonly id: string
  readonly operation: string
  readonly bytes: number
}

/** Which rows a worker has room for. */
export interface Wanted {
  readonly queues: readonly string[]
  /** How many of each operation, and of any that is not named. */
  readonly room: ReadonlyMap<string, number>
  readonly otherRoom: number
  /** Whether it takes rows that may have crashed a worker, and a suspect among them. */
  readonly watched: boolean
  readonly suspect: boolean
}

// The index is entered once for each operation of each queue, so no operation's backlog stands before another's rows.
const PART = '(operation_name, paused_operation IS NOT NULL)'
const firstPart = (queue: string, after: string): string => `
  SELECT operation_name AS operation, paused_operation IS NOT NULL AS paused FROM reprise_data.waiting
  WHERE queue = ${queue} AND run_at IS NOT NULL AND ${after} ORDER BY 1, 2 LIMIT 1`

const FIND_DUE = `
  WITH RECURSIVE parts AS (
    SELECT served.name AS queue, part.* FROM unnest($1::text[]) served (name), LATERAL (${firstPart('served.name', 'true')}) part
    UNION ALL SELECT parts.queue, part.*
    FROM parts, LATERAL (${firstPart('parts.queue', `${PART} > (parts.operation, parts.paused)`)}) part)
  SELECT id::text, operation, bytes FROM (
    SELECT due.*, row_number() OVER (PARTITION BY due.operation ORDER BY run_at, id) AS turn
    FROM parts, LATERAL (
      SELECT id, operation_name AS operation, run_at, ${BYTES} AS bytes FROM reprise_data.waiting
      WHERE queue = parts.queue AND operation_name = parts.operation AND (paused_operation IS NOT NULL) = parts.paused
        AND ${IS_DUE} AND ${CRASHES} < ${SUSPECT_CRASHES} AND ($5 OR NOT ${WATCHED})
      ORDER BY run_at, id LIMIT coalesce(($3::int[])[array_position($2::text[], parts.operation)], $4)) due
    WHERE NOT (parts.paused AND ${isPaused('parts.operation')})
    UNION ALL (
      SELECT id, operation_name, run_at, ${BYTES}, 0 FROM reprise_data.waiting w
      WHERE $6 AND crashes > 0 AND ${CRASHES} >= ${SUSPECT_CRASHES} AND queue = ANY($1::text[]) AND ${IS_DUE}
        AND NOT (paused_operation IS NOT NULL AND ${isPaused('w.operation_name')})
      ORDER BY ${CRASHES}, id LIMIT 1)
  ) found ORDER BY turn`

/** The rows that have been due longest, taking turns among the operations. */
export const findDue = (sql: Sql, { queues, room, otherRoom, watched, suspect }: Wanted): Promise<Due[]> =>
  sql(FIND_DUE, [queues, [...room.keys()], [...room.values()], otherRoom, watched, watched && suspect])

/** A row that this worker has leased. */
export interface Claimed extends Description {
  readonly id: string
  readonly queue: string
  readonly message: Message
  /** Those of the newest copies that came after it. */
  readonly addresses: readonly ReplyAddress[]
  readonly bytes: number
  /** How often it has failed, and since how long ago. */
  readonly attempts: number
  readonly failingForMs: number
  readonly paused: string | undefined
  /** It was in a worker that may have crashed, so the start of its handler is to be noted. */
  readonly watched: boolean
  /** How many leases have run out after the app's code had begun on it. */
  readonly crashes: number
}

// It also claims the rows behind a key's first, so that they can run in one group. It stops before the first that has
// another operation, differs in `one_way` or is a suspect. A row that has failed, or is a suspect, is claimed alone.
const CLAIM = `
  WITH firsts AS MATERIALIZED (
    SELECT id, queue, operation_name, ordering_key, one_way, attempts = 0 AND ${CRASHES} < ${SUSPECT_CRASHES} AS takes_followers
    FROM reprise_data.waiting WHERE id = ANY($1::bigint[]) AND ${IS_DUE} FOR UPDATE SKIP LOCKED),
  followers AS (
    SELECT run.id FROM firsts, LATERAL (
      SELECT id, bool_and(fits) OVER (ORDER BY id) AS fits, sum(bytes) OVER (ORDER BY id) AS bytes FROM (
        SELECT id, ${BYTES} AS bytes,
          operation_name = firsts.operation_name AND run_at IS NULL AND ${CRASHES} < ${SUSPECT_CRASHES} AS fits
        FROM reprise_data.waiting
        WHERE ordering_key = firsts.ordering_key AND queue = firsts.queue AND one_way = firsts.one_way AND id > firsts.id
        ORDER BY id LIMIT ($3::int[])[array_position($1::bigint[], firsts.id)]) later) run
    WHERE firsts.takes_followers AND firsts.ordering_key IS NOT NULL AND run.fits AND run.bytes <= $4 AND (run.id > CASE
      WHEN firsts.one_way THEN ${firstOf('firsts', 'NOT one_way', 'id', 'id > firsts.id')}
      ELSE ${firstOf('firsts', 'one_way', 'id', 'id > firsts.id')} END) IS NOT TRUE),
  chosen AS MATERIALIZED (
    SELECT id, ${WATCHED} AS watched FROM reprise_data.waiting
    WHERE id = ANY(ARRAY(SELECT id FROM firsts UNION ALL SELECT id FROM followers))),
  claimed AS (
    UPDATE reprise_data.waiting w
    SET crashes = ${CRASHES}, started = CASE WHEN operation_name = '' THEN true WHEN watched THEN false END,
      leased_by = $2, run_at = CASE WHEN run_at IS NOT NULL THEN ${LEASE_END} END, due_at = 'infinity'
    FROM chosen WHERE w.id = ANY(ARRAY(SELECT id FROM chosen)) AND w.id = chosen.id RETURNING w.*, watched)
  SELECT id::text, queue, properties, body, ${BYTES} AS bytes, operation_name AS operation, ordering_key AS key, digest,
    one_way AS "oneWay", array_to_string(reply_addresses, ',') AS addresses, attempts, paused_operation AS paused, watched, crashes,
    coalesce(extract(epoch FROM now() - failing_since) * 1000, 0)::float8 AS "failingForMs"
  FROM claimed ORDER BY claimed.id`

type Texts = Record<'key' | 'digest' | 'addresses' | 'paused', string | null>
type Row = Omit<Claimed, keyof Texts | 'message' | 'orderingKey'> & Texts & { properties: string; body: Buffer }

/**
 * Leases those of the rows that are still due, and returns them oldest first. A crash is counted here.
 * @param rows `followers` is how many later rows of its ordering key may come with one, in at most `followerBytes`.
 */
export async function claimRows(
  sql: Sql,
  worker: string,
  rows: readonly { id: string; followers: number }[],
  followerBytes: number,
): Promise<Claimed[]> {
  const values = [rows.map(({ id }) => id), worker, rows.map(({ followers }) => followers), followerBytes]
  return (await sql<Row>(CLAIM, values)).map(({ properties, body, key, digest, addresses, paused, ...row }) => ({
    ...row,
    message: { properties: restoreProperties(properties), content: body },
    addresses: JSON.parse(`[${addresses ?? ''}]`) as ReplyAddress[],
    orderingKey: key ?? undefined,
    digest: digest ?? undefined,
    paused: paused ?? undefined,
  }))
}
