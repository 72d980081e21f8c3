import { PARKED_COLUMNS } from '../../entities/columns.js'
import type { ParkCause } from '../core/events.js'
import type { Message, Properties } from '../core/message.js'
import { storeProperties } from '../core/stored-properties.js'
import { DURABLY, milliseconds, packed, type Parameter, type Sql, type Statement, storable } from '../postgres/sql.js'
import { restoreMessages, takeMessages } from './outbox.js'
import { countOf, select } from './select.js'
import { NEW_POSITION, restoreRequests } from './waiting/restore.js'

const LONGEST_DETAIL = 2000
const LONGEST_NAME = 255

/** A request to be parked. */
export interface Parking {
  readonly queue: string
  readonly message: Message
  readonly cause: ParkCause
  readonly detail: string
  readonly operation: string
  readonly requestId: string | undefined
  readonly login: string
  readonly onBehalfOf: number | undefined
  /** A record with an equal one is not added again. */
  readonly digest: string | undefined
  /** The ordering key that it holds, if any, and its row in `waiting`, if it had one: that is its place in the order. */
  readonly orderingKey: string | undefined
  readonly position: string | undefined
}

const PARK = `
  INSERT INTO reprise_data.parked (kind, cause, detail, operation, request_id, login, on_behalf_of, queue, properties,
    digest, ordering_key, position, body)
  SELECT 'request', cause, detail, operation, id, login, acted_for, queue, properties, digest, key,
    CASE WHEN key IS NOT NULL THEN coalesce(place, ${NEW_POSITION}) END, substring($12::bytea FROM start FOR length)
  FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::text[], $8::text[],
    $9::text[], $10::text[], $11::bigint[], $13::int[], $14::int[])
    p(cause, detail, operation, id, login, acted_for, queue, properties, digest, key, place, start, length)
  WHERE ${DURABLY}
  ON CONFLICT (digest) DO NOTHING`

export function parkRequests(parkings: readonly Parking[]): Statement {
  const name = (text: string | undefined): string | null => (text ? storable(text.slice(0, LONGEST_NAME)) : null)
  const values = [
    parkings.map(({ cause }) => cause),
    parkings.map(({ detail }) => storable(detail.slice(0, LONGEST_DETAIL))),
    parkings.map(({ operation }) => name(operation)),
    parkings.map(({ requestId }) => name(requestId)),
    parkings.map(({ login }) => name(login)),
    parkings.map(({ onBehalfOf }) => onBehalfOf ?? null),
    parkings.map(({ queue }) => queue),
    parkings.map(({ message }) => storeProperties(message.properties)),
    parkings.map(({ digest }) => digest ?? null),
    parkings.map(({ orderingKey }) => orderingKey ?? null),
    parkings.map(({ position }) => position ?? null),
    ...packed(parkings.map(({ message }) => message.content)),
  ]
  return [PARK, values]
}

/** Moves messages here from the outbox. @param keepLogin Whether a redrive must send them under the same login. */
export const parkMessages = (
  sql: Sql,
  ids: readonly string[],
  { cause, detail, keepLogin }: { cause: ParkCause; detail: string; keepLogin: boolean },
): Promise<unknown> =>
  sql(
    `WITH gone AS (${takeMessages('$1')})
     INSERT INTO reprise_data.parked (kind, cause, detail, operation, request_id, login, exchange, queue, properties, body)
     SELECT 'message', $2, $3, operation, message_id, CASE WHEN $4 THEN login END, exchange, routing_key, properties, body
     FROM gone WHERE ${DURABLY} ORDER BY id`,
    [ids, cause, storable(detail), keepLogin],
  )

/** A request that is parked because it crashed workers. */
export type Crashed = [id: string, login: string, onBehalfOf: number | null]

/** SQL for the JSON list of an operation's {@link Crashed} requests, or null. */
export const crashedRequests = (operation: string): string => `(
  SELECT json_agg(json_build_array(request_id, login, on_behalf_of)) FROM reprise_data.parked
  WHERE cause = 'crash' AND operation = ${operation})`

/** SQL for whether any parked request holds an ordering key. */
export const ANY_HOLDER = 'EXISTS (SELECT FROM reprise_data.parked WHERE ordering_key IS NOT NULL)'

/** SQL for a column of the first parked request that holds the `ordering_key` and `queue` of the row `of`. */
export const holderOf = (of: string, column: 'position' | 'id'): string => `(
  SELECT holder.${column} FROM reprise_data.parked holder
  WHERE holder.ordering_key = ${of}.ordering_key AND holder.queue = ${of}.queue ORDER BY holder.position LIMIT 1)`

export const countParked = async (sql: Sql): Promise<number> =>
  (await sql<{ count: number }>(`SELECT ${countOf('reprise_data.parked')} AS count`))[0]!.count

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
  /** Later one-way requests with this key wait until it is redriven or discarded. */
  orderingKey: string | null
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

const COLUMNS = `${select(PARKED_COLUMNS, 'id', 'kind', 'cause', 'operation', 'requestId', 'login', 'onBehalfOf')},
  ${select(PARKED_COLUMNS, 'exchange', 'queue', 'parkedAt', 'detail', 'orderingKey')}, octet_length(body) AS "bodyBytes"`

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

/** What a redrive or a discard needs of a record. */
export type Found = Pick<Parked, 'id' | 'kind' | 'cause' | 'queue' | 'orderingKey'> & { properties: string }

/** The matching records, oldest first, in batches. What is parked from now on is left out. */
export async function* parkedBatches(sql: Sql, filter: ParkedFilter, size: number): AsyncGenerator<Found[]> {
  const [newest] = await sql<{ id: string | null }>('SELECT max(id)::text AS id FROM reprise_data.parked')
  for (let after = 0; ;) {
    const batch = await sql<Found>(
      `SELECT ${select(PARKED_COLUMNS, 'id', 'kind', 'cause', 'queue', 'orderingKey', 'properties')}
       FROM reprise_data.parked WHERE ${MATCHES} AND id > $7 AND id <= $8 ORDER BY parked.id LIMIT $9`,
      [...valuesOf(filter), after, newest!.id, size],
    )
    if (batch.length === 0) return
    yield batch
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
  requests AS (${restoreRequests(`
    SELECT queue, edited AS properties, body, operation, ordering_key, position
    FROM taken JOIN edits USING (id) WHERE kind = 'request' ORDER BY id`)}),
  messages AS (${restoreMessages(`
    SELECT message_id, coalesce(operation, ''), exchange, queue, edited, body, login
    FROM taken JOIN edits USING (id) WHERE kind <> 'request' ORDER BY id`)})
  SELECT FROM taken`

/** Moves records back to `waiting` and the outbox, with these properties, in one statement. Returns how many moved. */
export async function moveBack(sql: Sql, records: readonly { id: number; properties: Properties }[]): Promise<number> {
  const edits = records.map(({ id, properties }) => ({
    id,
    edited: JSON.stringify(properties),
    message_id: storable(properties.messageId ?? ''),
  }))
  return (await sql(REDRIVE, [JSON.stringify(edits)])).length
}

/** Returns how many it deleted. */
export const deleteParked = async (sql: Sql, ids: readonly number[]): Promise<number> =>
  (await sql(`${take('$1::bigint[]')} RETURNING id`, [ids])).length
