import { DURABLY, milliseconds, type Sql, storable } from '../database/sql.js'
import type { ParkCause } from '../engine/events.js'

const BATCH = 512
const BATCH_BYTES = 8 * 1024 * 1024
/** After this long without a confirm, another worker sends the message again. */
const LEASE_MS = 5000
/** After this long, any worker deals with a message, for none that should has come for it. */
const ORPHANED = `due_at < now() - interval '1 minute'`

/** A stored message that this worker is to send. */
export interface Outgoing {
  readonly id: string
  readonly messageId: string
  readonly exchange: string
  readonly routingKey: string
  readonly properties: string
  readonly body: Buffer
  /** With this one. */
  readonly attempts: number
  /** The login of its first attempt, if that is another user's than ours. */
  readonly foreign: string | null
}

// A receiving Reprise knows a repeat by its sender and id, so every attempt must come from the same user.
const OURS = `(login IS NULL OR login = $1 OR login IN (
  SELECT other.login FROM reprise_data.logins other JOIN reprise_data.logins we USING (user_id) WHERE we.login = $1))`

const CLAIM = `
  WITH due AS MATERIALIZED (
    SELECT id, length(body) AS bytes FROM reprise_data.outbox
    WHERE sent_at IS NULL AND due_at <= now() AND (operation = ANY($2::text[]) AND ${OURS} OR ${ORPHANED})
    ORDER BY id LIMIT ${BATCH} FOR UPDATE SKIP LOCKED
  ), claimed AS (
    UPDATE reprise_data.outbox
    SET due_at = now() + ${milliseconds(String(LEASE_MS))}, attempts = attempts + 1, login = coalesce(login, $1)
    WHERE id = ANY(ARRAY(
      SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS before FROM due) d WHERE before < ${BATCH_BYTES}))
      AND ${DURABLY}
    RETURNING *
  )
  SELECT id::text, message_id AS "messageId", exchange, routing_key AS "routingKey", properties, body, attempts,
    CASE WHEN NOT ${OURS} THEN login END AS foreign
  FROM claimed ORDER BY claimed.id`

const PARK = `
  WITH gone AS (DELETE FROM reprise_data.outbox WHERE id = ANY($1::bigint[]) AND sent_at IS NULL RETURNING *)
  INSERT INTO reprise_data.parked (kind, cause, detail, operation, request_id, login, exchange, queue, properties, body)
  SELECT 'message', $2, $3, operation, message_id, CASE WHEN $4 THEN login END, exchange, routing_key, properties, body
  FROM gone
  WHERE ${DURABLY} ORDER BY id`

/** The outbox, as the relay of one worker uses it. */
export class OutboxTable {
  constructor(
    private readonly sql: Sql,
    private readonly login: string,
    private readonly operations: readonly string[],
  ) {}

  /** Leases the oldest unsent messages of our own operations. */
  claim(): Promise<Outgoing[]> {
    return this.sql<Outgoing>(CLAIM, [this.login, this.operations])
  }

  async markSent(messages: readonly Outgoing[]): Promise<void> {
    await this.sql('UPDATE reprise_data.outbox SET sent_at = now() WHERE id = ANY($1::bigint[])', [idsOf(messages)])
  }

  async postpone(messages: readonly Outgoing[], delayMs: number): Promise<void> {
    const text = `UPDATE reprise_data.outbox SET due_at = now() + ${milliseconds('$2')} WHERE id = ANY($1::bigint[])`
    await this.sql(text, [idsOf(messages), delayMs])
  }

  /** A message keeps its login through a redrive, unless it is parked because no worker has that login any more. */
  async park(messages: readonly Outgoing[], cause: ParkCause, detail: string): Promise<void> {
    await this.sql(PARK, [idsOf(messages), cause, storable(detail), messages.every(({ foreign }) => !foreign)])
  }
}

const idsOf = (messages: readonly Outgoing[]): string[] => messages.map(({ id }) => id)
