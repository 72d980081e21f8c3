import type { Message } from '../../core/message.js'
import { storeProperties } from '../../core/stored-properties.js'
import { DURABLY, milliseconds, packed, type Statement, storable } from '../../postgres/sql.js'
import { isStalled } from './keys.js'
import { type Description, LEASE_END, type ReplyAddress } from './row.js'

/** How many of its newest copies a request is answered to, besides the first. */
const MOST_ADDRESSES = 4
const LONGEST_ERROR = 2000

/** Why a request waits. With none of these, it waits only for its turn. */
export interface DeferOptions {
  /** Its operation has more waiting than the worker should hold. */
  readonly overflow?: boolean
  /** It waits until this operation is resumed. */
  readonly paused?: string | undefined
  /** It has failed once more, and waits for its next attempt. */
  readonly retry?: { readonly delayMs: number; readonly error: string }
}

/** A request to add. */
export interface NewRow extends Description, DeferOptions {
  readonly queue: string
  readonly message: Message
  readonly address: ReplyAddress | undefined
}

const errorOf = ({ retry }: DeferOptions): string | null =>
  retry ? storable(retry.error.slice(0, LONGEST_ERROR)) : null

/** SQL for when a row may run. One with a key waits for `unblockKeys`, unless it has just run, and so is first. */
const RUN_AT = `CASE WHEN delay IS NOT NULL THEN now() + ${milliseconds('delay')} WHEN key IS NULL THEN now() END`

const ADD = `
  WITH given AS (
    SELECT *, key AS ordering_key, string_to_array(addresses, E'\\n') AS newest
    FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::bool[], $6::text[], $7::text[], $8::bool[],
      $9::text[], $10::float8[], $11::text[], $13::int[], $14::int[]) WITH ORDINALITY
      g(queue, properties, operation, key, one_way, digest, addresses, overflow, paused, delay, error, start, length, place)),
  merged AS (
    UPDATE reprise_data.waiting w SET reply_addresses = (given.newest || w.reply_addresses)[1:${MOST_ADDRESSES}]
    FROM given WHERE w.digest = ANY($6::text[]) AND w.digest = given.digest AND w.leased_by IS NULL RETURNING given.place)
  INSERT INTO reprise_data.waiting (queue, properties, operation_name, ordering_key, one_way, digest, reply_addresses,
    overflow, paused_operation, attempts, failing_since, last_error, run_at, due_at, body)
  SELECT queue, properties, operation, key, one_way, digest,
    newest[1:least(${MOST_ADDRESSES}, cardinality(newest) - 1)],
    overflow AND (key IS NULL OR NOT ${isStalled('given')}), paused, (delay IS NOT NULL)::int,
    CASE WHEN delay IS NOT NULL THEN now() END, error, ${RUN_AT}, 'infinity', substring($12::bytea FROM start FOR length)
  FROM given WHERE place NOT IN (SELECT place FROM merged) AND ${DURABLY} ORDER BY place`

/** Adds rows, with ids that rise in the order given. A copy of a request that waits adds only its reply address. */
export function addRows(all: readonly NewRow[]): Statement {
  const copies = Map.groupBy(all, (row) => row.digest ?? row)
  const rows = [...copies.values()].map(([first]) => first!)
  const addressesOf = (each: NewRow[]): string | null =>
    each
      .flatMap(({ address }) => (address ? JSON.stringify(address) : []))
      .reverse()
      .join('\n') || null
  const values = [
    rows.map(({ queue }) => queue),
    rows.map(({ message }) => storeProperties(message.properties)),
    rows.map(({ operation }) => operation),
    rows.map(({ orderingKey }) => orderingKey ?? null),
    rows.map(({ oneWay }) => oneWay),
    rows.map(({ digest }) => digest ?? null),
    [...copies.values()].map(addressesOf),
    rows.map(({ overflow }) => overflow ?? false),
    rows.map(({ paused }) => paused ?? null),
    rows.map(({ retry }) => retry?.delayMs ?? null),
    rows.map(errorOf),
    ...packed(rows.map(({ message }) => message.content)),
  ]
  return [ADD, values]
}

/** Adds repeated deliveries, unread and leased to the worker that is about to read them. It returns their ids in order. */
export const addUnread = (rows: readonly { queue: string; message: Message }[], worker: string): Statement => [
  `WITH added AS (
    INSERT INTO reprise_data.waiting (queue, properties, leased_by, started, run_at, due_at, body)
    SELECT queue, properties, $3, true, ${LEASE_END}, 'infinity', substring($4::bytea FROM start FOR length)
    FROM unnest($1::text[], $2::text[], $5::int[], $6::int[]) g(queue, properties, start, length)
    WHERE ${DURABLY} RETURNING id)
  SELECT id::text FROM added ORDER BY added.id`,
  [
    rows.map(({ queue }) => queue),
    rows.map(({ message }) => storeProperties(message.properties)),
    worker,
    ...packed(rows.map(({ message }) => message.content)),
  ],
]

/** A leased row that is to wait again. */
export interface Release extends Description, DeferOptions {
  readonly id: string
  /** See `Claimed`. Both stay as they were unless the request has run without a crash. */
  readonly watched: boolean
  readonly crashes: number
}

/** Ends leases. */
export const releaseRows = (rows: readonly Release[], worker: string): Statement => [
  `UPDATE reprise_data.waiting w
   SET leased_by = NULL, run_at = ${RUN_AT}, operation_name = r.operation, ordering_key = key, one_way = r.one_way,
     digest = r.digest, started = CASE WHEN watched THEN false END, crashes = r.crashes, paused_operation = paused,
     overflow = overflow AND delay IS NULL AND paused IS NULL, attempts = attempts + (delay IS NOT NULL)::int,
     failing_since = coalesce(failing_since, CASE WHEN delay IS NOT NULL THEN now() END),
     last_error = coalesce(error, last_error)
   FROM unnest($1::bigint[], $2::text[], $3::text[], $4::bool[], $5::text[], $6::bool[], $7::int[], $8::text[],
     $9::float8[], $10::text[]) r(id, operation, key, one_way, digest, watched, crashes, paused, delay, error)
   WHERE w.id = ANY($1::bigint[]) AND w.id = r.id AND w.leased_by = $11`,
  [
    rows.map(({ id }) => id),
    rows.map(({ operation }) => operation),
    rows.map(({ orderingKey }) => orderingKey ?? null),
    rows.map(({ oneWay }) => oneWay),
    rows.map(({ digest }) => digest ?? null),
    rows.map(({ watched }) => watched),
    rows.map(({ crashes }) => crashes),
    rows.map(({ paused }) => paused ?? null),
    rows.map(({ retry }) => retry?.delayMs ?? null),
    rows.map(errorOf),
    worker,
  ],
]

const LEASED = 'id = ANY($1::bigint[]) AND leased_by = $2'

export const removeRows = (ids: readonly string[], worker: string): Statement => [
  `DELETE FROM reprise_data.waiting WHERE ${LEASED}`,
  [ids, worker],
]

/** Notes that their handlers are about to run, so that a crash from now on counts against them. */
export const markStarted = (ids: readonly string[], worker: string): Statement => [
  `UPDATE reprise_data.waiting SET started = true WHERE ${LEASED}`,
  [ids, worker],
]

/** The lease of a key's first row covers those that were claimed with it. */
export const renewLeases = (ids: readonly string[], worker: string): Statement => [
  `UPDATE reprise_data.waiting SET run_at = ${LEASE_END} WHERE ${LEASED} AND run_at IS NOT NULL`,
  [ids, worker],
]
