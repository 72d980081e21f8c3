import { isoTime, milliseconds, type Parameter, type Sql, storable } from '../database/sql.js'
import type { ParkCause } from '../engine/events.js'
import type { Properties } from '../protocol/message.js'

/** Rows to a statement, so that a million parked requests need neither much memory nor a long transaction. */
const BATCH = 200

/** A request or an outbox message that awaits an operator. */
export interface Parked {
  id: number
  kind: 'request' | 'message'
  cause: ParkCause
  operation: string | null
  requestId: string | null
  /** The verified sender. */
  login: string | null
  onBehalfOf: number | null
  /** Of an outbox message. */
  exchange: string | null
  /** The request's queue, or the message's routing key. */
  queue: string
  parkedAt: string
  detail: string
  bodyBytes: number
}

/** Every condition that is given must hold. With none, all are meant. */
export interface ParkedFilter {
  ids?: readonly number[]
  requestId?: string
  operation?: string
  cause?: ParkCause
  olderThanMs?: number
  newerThanMs?: number
}

const COLUMNS = `id::float8, kind, cause, operation, request_id AS "requestId", login,
  on_behalf_of::float8 AS "onBehalfOf", exchange, queue, ${isoTime('parked_at')} AS "parkedAt", detail,
  octet_length(body) AS "bodyBytes"`

const MATCHES = `($1::bigint[] IS NULL OR id = ANY ($1)) AND ($2::text IS NULL OR request_id = $2)
  AND ($3::text IS NULL OR operation = $3) AND ($4::text IS NULL OR cause = $4)
  AND ($5::float8 IS NULL OR parked_at < now() - ${milliseconds('$5')})
  AND ($6::float8 IS NULL OR parked_at > now() - ${milliseconds('$6')})`

const valuesOf = ({ ids, requestId, operation, cause, olderThanMs, newerThanMs }: ParkedFilter): Parameter[] =>
  [ids, requestId && storable(requestId), operation, cause, olderThanMs, newerThanMs].map((value) => value ?? null)

/** What is parked, newest first, without bodies. */
export const listParked = (sql: Sql, filter: ParkedFilter, limit?: number): Promise<Parked[]> =>
  sql(`SELECT ${COLUMNS} FROM reprise_data.parked WHERE ${MATCHES} ORDER BY parked.id DESC LIMIT $7`, [
    ...valuesOf(filter),
    limit ?? null,
  ])

/** One parked record, with its properties and its body, or the first `mostBytes` of that. */
export async function readParked(
  sql: Sql,
  id: number,
  mostBytes = 2 ** 30,
): Promise<(Parked & { properties: Properties; body: Buffer }) | undefined> {
  const [row] = await sql<Parked & { properties: string; body: Buffer }>(
    `SELECT ${COLUMNS}, properties, substring(body FOR $2::int) AS body FROM reprise_data.parked WHERE id = $1`,
    [id, mostBytes],
  )
  return row && { ...row, properties: JSON.parse(row.properties) as Properties }
}

type Found = Pick<Parked, 'id' | 'kind' | 'cause'> & { properties: string }

/** Runs a statement over each batch of the matching rows, oldest first, and returns how many it removed. */
async function removeInBatches(sql: Sql, filter: ParkedFilter, remove: (batch: Found[]) => Promise<unknown[]>) {
  // What is parked from now on stays, or a request that fails again would be redriven without end.
  const [newest] = await sql<{ id: string | null }>('SELECT max(id)::text AS id FROM reprise_data.parked')
  let removed = 0
  for (let after = 0; ;) {
    const batch = await sql<Found>(
      `SELECT id::float8, kind, cause, properties FROM reprise_data.parked
       WHERE ${MATCHES} AND id > $7 AND id <= $8 ORDER BY parked.id LIMIT ${BATCH}`,
      [...valuesOf(filter), after, newest!.id],
    )
    if (batch.length === 0) return removed
    removed += (await remove(batch)).length
    after = batch.at(-1)!.id
  }
}

// Locked in order, so that two operators at once cannot deadlock. Only one of them gets each row.
const take = (ids: string): string => `
  DELETE FROM reprise_data.parked
  WHERE id = ANY (ARRAY(SELECT id FROM reprise_data.parked WHERE id = ANY (${ids}) ORDER BY id FOR UPDATE))`

const REDRIVE = `
  WITH edits AS (SELECT * FROM json_to_recordset($1) AS edit (id bigint, edited text, message_id text)),
  taken AS (${take('ARRAY(SELECT id FROM edits)')} RETURNING *),
  requests AS (
    INSERT INTO reprise_data.waiting (queue, properties, body)
    SELECT queue, edited, body FROM taken JOIN edits USING (id) WHERE kind = 'request' ORDER BY id),
  messages AS (
    INSERT INTO reprise_data.outbox (message_id, operation, exchange, routing_key, properties, body, login)
    SELECT message_id, coalesce(operation, ''), exchange, queue, edited, body, login
    FROM taken JOIN edits USING (id) WHERE kind <> 'request' ORDER BY id)
  SELECT FROM taken`

// Edited here and not in SQL, because properties may hold \u0000, which PostgreSQL's JSON functions refuse.
function edit({ id, kind, cause, properties: text }: Found): object {
  const properties = JSON.parse(text) as Properties
  // Its caller has had an answer, and may be long gone. It can fetch the new one with a resend.
  if (kind === 'request' && cause !== 'reply-refused') delete properties.replyTo
  return { id, edited: JSON.stringify(properties), message_id: storable(properties.messageId ?? '') }
}

/**
 * Hands requests back to the workers, as their original senders and with a fresh retry budget, and messages back to
 * the outbox. Each moves in one statement, so repeating it is harmless. Returns how many moved.
 */
export const redriveParked = (sql: Sql, filter: ParkedFilter): Promise<number> =>
  removeInBatches(sql, filter, (batch) => sql(REDRIVE, [JSON.stringify(batch.map(edit))]))

/** Deletes parked records for good, and returns how many. */
export const discardParked = (sql: Sql, filter: ParkedFilter): Promise<number> =>
  removeInBatches(sql, filter, (batch) => sql(`${take('$1::bigint[]')} RETURNING id`, [batch.map(({ id }) => id)]))
