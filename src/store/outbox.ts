import type { OutboxEntry } from '../core/events.js'
import type { PurgeTask } from '../core/handler.js'
import type { Connection } from '../postgres/connection.js'
import { array, arrayOf, DURABLY, isoTime, milliseconds, packed, type Sql, storable } from '../postgres/sql.js'
import { loginsOf, numberOf } from './logins.js'
import { COUNT_LIMIT } from './select.js'
import { sweepOld } from './sweep.js'

/** After this long without a confirm, another worker sends the message again. */
const LEASE_MS = 5000
/** After this long, any worker deals with a message, for none that should has come for it. */
const ORPHANED = `due_at < now() - interval '1 minute'`

/** A message that a handler has published. */
export interface OutboxMessage {
  readonly messageId: string
  readonly exchange: string
  readonly routingKey: string
  readonly properties: string
  readonly body: Buffer
}

/** One that this worker has leased. */
export interface Outgoing extends OutboxMessage {
  readonly id: string
  /** With this one. */
  readonly attempts: number
  /** The login of its first attempt, if that is another user's than ours. */
  readonly foreign: string | null
}

/** Where messages go. */
export type Target = Pick<OutboxMessage, 'exchange' | 'routingKey'>

/** The worker that relays. */
export interface Sender {
  readonly login: string
  readonly operations: readonly string[]
}

const ADD = `
  WITH added AS (
    INSERT INTO reprise_data.outbox (operation, message_id, exchange, routing_key, properties, body)
    SELECT $1, id, exchange, routing_key, properties, substring($6::bytea FROM start FOR length)
    FROM unnest(${array(2, 'text')}, ${array(3, 'text')}, ${array(4, 'text')}, ${array(5, 'text')},
      ${array(7, 'int')}, ${array(8, 'int')}) m(id, exchange, routing_key, properties, start, length)
    RETURNING id)
  SELECT string_agg(id::text, ' ' ORDER BY id) FROM added`

/** Adds messages in the connection's transaction, and returns their rows. */
export async function addMessages(
  connection: Connection,
  operation: string,
  messages: readonly OutboxMessage[],
): Promise<OutboxEntry[]> {
  const rows = await connection.rows<[string]>(ADD, [
    operation,
    arrayOf(messages, (message) => message.messageId),
    arrayOf(messages, (message) => message.exchange),
    arrayOf(messages, (message) => message.routingKey),
    arrayOf(messages, (message) => message.properties),
    ...packed(messages.map((message) => message.body)),
  ])
  const ids = rows[0]![0].split(' ')
  return messages.map(({ exchange, routingKey, body }, at) => ({
    id: ids[at]!,
    exchange,
    routingKey,
    bytes: body.length,
  }))
}

// A receiving Reprise knows a repeat by its sender and id, so every attempt must come from the same user.
const SAME_USER = `(login IS NULL OR login = $1 OR login = ANY(${loginsOf(numberOf('$1'))}))`
const IS_DUE = `sent_at IS NULL AND due_at <= now() AND (operation = ANY($2::text[]) AND ${SAME_USER} OR ${ORPHANED})`

/** The oldest messages after the row `after` that are due, and go to none of the `skipped` targets. */
export const findDue = (
  sql: Sql,
  { login, operations }: Sender,
  { after, skipped, limit }: { after: string; skipped: readonly Target[]; limit: number },
): Promise<(OutboxEntry & { attempts: number })[]> =>
  sql(
    `SELECT id::text, exchange, routing_key AS "routingKey", length(body) AS bytes, attempts FROM reprise_data.outbox
     WHERE id > $3 AND ${IS_DUE} AND (exchange, routing_key) NOT IN (SELECT * FROM unnest($4::text[], $5::text[]))
     ORDER BY outbox.id LIMIT $6`,
    [
      login,
      operations,
      after,
      skipped.map(({ exchange }) => exchange),
      skipped.map(({ routingKey }) => routingKey),
      limit,
    ],
  )

const CONTENT = 'message_id AS "messageId", exchange, routing_key AS "routingKey", properties, body'

/** Leases those of the rows that are due, and returns them oldest first. */
export const claimMessages = (sql: Sql, { login, operations }: Sender, ids: readonly string[]): Promise<Outgoing[]> =>
  sql(
    `WITH claimed AS (
      UPDATE reprise_data.outbox
      SET due_at = now() + ${milliseconds(String(LEASE_MS))}, attempts = attempts + 1, login = coalesce(login, $1)
      WHERE id = ANY(ARRAY(
        SELECT id FROM reprise_data.outbox WHERE id = ANY($3::bigint[]) AND ${IS_DUE} FOR UPDATE SKIP LOCKED))
        AND ${DURABLY}
      RETURNING *)
    SELECT id::text, ${CONTENT}, attempts, CASE WHEN NOT ${SAME_USER} THEN login END AS foreign
    FROM claimed ORDER BY claimed.id`,
    [login, operations, arrayOf(ids, (id) => id)],
  )

/** Those of the rows that are still to be sent. */
export async function unsentAmong(sql: Sql, ids: readonly string[]): Promise<string[]> {
  const text = 'SELECT id::text FROM reprise_data.outbox WHERE id = ANY($1::bigint[]) AND sent_at IS NULL'
  return (await sql<{ id: string }>(text, [ids])).map(({ id }) => id)
}

export const markSent = (sql: Sql, ids: readonly string[]): Promise<unknown> =>
  sql('UPDATE reprise_data.outbox SET sent_at = now() WHERE id = ANY($1::bigint[])', [arrayOf(ids, (id) => id)])

/** Ends leases, and notes why the messages are still there. */
export const postponeMessages = (
  sql: Sql,
  rows: readonly { id: string; delayMs: number }[],
  error: string,
): Promise<unknown> =>
  sql(
    `UPDATE reprise_data.outbox SET due_at = now() + ${milliseconds('delay')}, last_error = $3
     FROM unnest($1::bigint[], $2::float8[]) later (id, delay) WHERE outbox.id = later.id`,
    [rows.map(({ id }) => id), rows.map(({ delayMs }) => delayMs), storable(error)],
  )

/** SQL that deletes and returns the unsent rows with these `ids`. */
export const takeMessages = (ids: string): string =>
  `DELETE FROM reprise_data.outbox WHERE id = ANY(${ids}::bigint[]) AND sent_at IS NULL RETURNING *`

/** SQL that adds the `rows` of a query. */
export const restoreMessages = (rows: string): string =>
  `INSERT INTO reprise_data.outbox (message_id, operation, exchange, routing_key, properties, body, login) ${rows}`

/** Every message, sent or not, oldest first. */
export const listMessages = (sql: Sql): Promise<OutboxMessage[]> =>
  sql(`SELECT ${CONTENT} FROM reprise_data.outbox ORDER BY id`)

/** What is still to be sent. Each count is at most `COUNT_LIMIT`. */
export interface OutboxBacklog {
  unsent: number
  /** The age of the oldest unsent message. */
  lagSeconds: number
  /** The targets that the broker took no message for when it was last tried, the longest failing first. */
  failing: (Target & { unsent: number; since: string; error: string })[]
}

export async function readOutboxBacklog(sql: Sql): Promise<OutboxBacklog> {
  const [backlog] = await sql<OutboxBacklog>(`
    WITH unsent AS MATERIALIZED (
      SELECT exchange, routing_key, created_at, last_error FROM reprise_data.outbox WHERE sent_at IS NULL
      ORDER BY id LIMIT ${COUNT_LIMIT}),
    failing AS (
      SELECT exchange, routing_key AS "routingKey", count(*) AS unsent, ${isoTime('min(created_at)')} AS since,
        max(last_error) AS error
      FROM unsent GROUP BY 1, 2 HAVING count(last_error) > 0)
    SELECT count(*)::int AS unsent, greatest(0, extract(epoch FROM now() - min(created_at)))::float8 AS "lagSeconds",
      (SELECT coalesce(json_agg(failing ORDER BY since), '[]') FROM failing) AS failing
    FROM unsent`)
  return backlog!
}

export const outboxPurge = (retentionMs: number): PurgeTask => sweepOld('reprise_data.outbox', 'sent_at', retentionMs)
