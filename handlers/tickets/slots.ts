// Each user and scope has a new slot and a used slot. A slot is a queue: its row counts the tickets in it (`size`),
// numbers them as they enter (`newest`), and knows below which position none is left (`oldest`).
//
// Transactions lock the tickets that they spend, sorted, and then slots, sorted. While holding a slot they never
// wait for a ticket. So none deadlock, and a slow handler that holds one ticket delays no other.
import type { Sql, TransactionSql } from '../../src/index.js'
import { arrayOf, type Parameter } from '../../src/index.js'
import { asJson, fromEpoch, readJson, toEpoch } from '../common/sql.js'

/** A ticket, and whose it is said to be. */
export interface TicketRef {
  readonly ticket: string
  readonly user: number
  readonly scope: string
}

/** One text per user and scope. */
export const ownerText = ({ user, scope }: TicketRef): string => `${user} ${scope}`

/** SQL that applies the `changes` (user_id, scope, used, entered, growth) to slots, locking them in order. */
export const changeSlots = (changes: string): string => `
  INSERT INTO reprise_data.ticket_slots AS slot (user_id, scope, used, newest, size)
  SELECT user_id, scope, used, sum(entered), sum(growth)
  FROM (${changes}) AS change (user_id, scope, used, entered, growth)
  GROUP BY user_id, scope, used ORDER BY user_id, scope COLLATE "C", used
  ON CONFLICT (user_id, scope, used) DO UPDATE
  SET newest = slot.newest + excluded.newest, size = slot.size + excluded.size`

const owners = 'unnest($1::bigint[], $2::text[]) AS owner (user_id, scope)'
const ownerValues = (refs: readonly TicketRef[]): Parameter[] => [
  arrayOf(refs, ({ user }) => user),
  arrayOf(refs, ({ scope }) => scope),
]

const growNewStatement = `
  WITH grown AS (${changeSlots(`SELECT *, false, 1, 1 FROM ${owners}`)} RETURNING size)
  SELECT ${asJson(`json_build_array(${toEpoch('clock_timestamp()')}, max(size))`)} FROM grown`

/** Counts tickets into their new slots. Returns the time, and the size of the fullest slot. */
export const growNew = async (sql: Sql, refs: readonly TicketRef[]): Promise<[now: number, fullest: number]> =>
  readJson(await sql(growNewStatement, ownerValues(refs)))

const growUsedStatement = changeSlots(
  `SELECT * FROM ${owners}, (VALUES (false, 0, -1), (true, 1, 1)) AS move (used, entered, growth)`,
)

/** Counts tickets out of their new slots and into the used ones. */
export const growUsed = (sql: TransactionSql, refs: readonly TicketRef[]): void =>
  sql.later(growUsedStatement, ownerValues(refs))

const placeStatement = `
  INSERT INTO reprise_data.tickets (ticket, user_id, scope, used, expires_at, position)
  SELECT ticket, user_id, scope, expires_at IS NULL, ${fromEpoch('expires_at')}, (
    SELECT newest FROM reprise_data.ticket_slots AS slot
    WHERE (slot.user_id, slot.scope, slot.used) = (entry.user_id, entry.scope, entry.expires_at IS NULL)
  ) + 1 - row_number() OVER (PARTITION BY user_id, scope COLLATE "C" ORDER BY arrival DESC)
  FROM unnest($1::bigint[], $2::text[], $3::uuid[], $4::bigint[])
    WITH ORDINALITY AS entry (user_id, scope, ticket, expires_at, arrival)
  ON CONFLICT (ticket) DO UPDATE SET used = excluded.used, expires_at = excluded.expires_at, position = excluded.position`

/** Puts tickets at the head of the slots that have just grown for them: the new slot with an expiry, else the used. */
export const place = (sql: TransactionSql, entries: readonly (TicketRef & { expiresAt?: number })[]): void =>
  sql.later(placeStatement, [
    ...ownerValues(entries),
    arrayOf(entries, ({ ticket }) => ticket),
    arrayOf(entries, ({ expiresAt }) => expiresAt ?? null),
  ])

// A ticket that is locked is about to leave by itself. It is skipped, and no other goes in its stead.
// Starting from `oldest` spares the scan the index entries of all that left since the last vacuum.
const trimStatement = `
  WITH excess AS MATERIALIZED (
    SELECT user_id, scope, old.* FROM (SELECT DISTINCT * FROM ${owners}) AS owner,
    LATERAL (
      SELECT oldest, size FROM reprise_data.ticket_slots
      WHERE (user_id, scope, used) = (owner.user_id, owner.scope, $3::boolean) AND size > $4::bigint LIMIT 1
    ) AS slot,
    LATERAL (
      SELECT ctid AS place, position FROM reprise_data.tickets
      WHERE (user_id, scope, used) = (owner.user_id, owner.scope, $3::boolean) AND position >= slot.oldest
      ORDER BY position LIMIT slot.size - $4::bigint
    ) AS old
  ),
  gone AS (
    DELETE FROM reprise_data.tickets WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM reprise_data.tickets WHERE ctid = ANY (ARRAY(SELECT place FROM excess)) FOR UPDATE SKIP LOCKED
    )) RETURNING user_id, scope, position
  )
  INSERT INTO reprise_data.ticket_slots AS slot (user_id, scope, used, oldest, newest, size)
  SELECT user_id, scope, $3::boolean, min(position), 0, sum(growth)
  FROM (SELECT user_id, scope, position, 0 AS growth FROM excess UNION ALL SELECT *, -1 FROM gone) AS change
  GROUP BY user_id, scope
  ON CONFLICT (user_id, scope, used) DO UPDATE SET oldest = excluded.oldest, size = slot.size + excluded.size`

/** Drops the oldest tickets of these owners' slots, which must be locked, down to `capacity`. */
export const trim = (sql: TransactionSql, refs: readonly TicketRef[], slot: 'new' | 'used', capacity: number): void =>
  sql.later(trimStatement, [...ownerValues(refs), slot === 'used', capacity])

// IS NOT DISTINCT FROM cannot use an index, which leaves the planner the primary key as its only choice.
const findStatement = `
  WITH found AS (
    SELECT json_agg(json_build_array(
      ticket || ' '::text || user_id || ' '::text || scope, ${toEpoch('expires_at')},
      CASE WHEN used THEN greatest(0, (
        SELECT newest FROM reprise_data.ticket_slots
        WHERE (user_id, scope, used) = (wanted.user_id, wanted.scope, true)
      ) - position) END
    )) AS rows
    FROM (
      SELECT * FROM unnest($1::bigint[], $2::text[], $3::uuid[]) AS wanted (user_id, scope, ticket) ORDER BY ticket
    ) AS wanted, LATERAL (
      SELECT used, position, expires_at FROM reprise_data.tickets
      WHERE ticket = wanted.ticket AND (user_id, scope) IS NOT DISTINCT FROM (wanted.user_id, wanted.scope) FOR UPDATE
    ) AS held
  )
  SELECT ${asJson(`json_build_array(${toEpoch('clock_timestamp()')}, rows)`)} FROM found`

/** An unspent ticket has an expiry. A used one has a number of tickets that its owner spent after it. */
export type Found = { expiresAt: number; behind: null } | { expiresAt: null; behind: number }

/** One text per ticket and owner. */
export const refText = (ref: TicketRef): string => `${ref.ticket} ${ownerText(ref)}`

const isTicket = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/

/** Locks those tickets that exist and are their owners', and returns them by `refText`, with the time after that. */
export async function find(sql: Sql, all: readonly TicketRef[]): Promise<{ now: number; found: Map<string, Found> }> {
  const refs = all.filter(({ ticket }) => isTicket.test(ticket))
  const [now, rows] = readJson<[number, [string, number | null, number | null][] | null]>(
    await sql(findStatement, [...ownerValues(refs), arrayOf(refs, ({ ticket }) => ticket)]),
  )
  return { now, found: new Map(rows?.map(([key, expiresAt, behind]) => [key, { expiresAt, behind } as Found])) }
}
