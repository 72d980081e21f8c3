import { randomUUID } from 'node:crypto'
import { array, DURABLY, milliseconds, packed, type Sql } from '../database/sql.js'
import type { Message } from '../protocol/message.js'
import { restoreProperties, storeProperties } from '../protocol/stored-properties.js'

/** A worker renews its leases well within this time. One that runs out tells of a crash or a freeze. */
export const LEASE_MS = 5000
const LEASE = `now() + ${milliseconds(String(LEASE_MS))}`

/** On what terms a request waits. With none, it is due at once. */
export interface Terms {
  readonly delayMs?: number
  readonly attempts?: number
  /** It waits until this operation is resumed. */
  readonly paused?: string | undefined
}

/** A request to add to the table. */
export interface Entry extends Terms {
  readonly queue: string
  readonly message: Message
  /** This worker goes on to handle it. */
  readonly leased?: boolean
}

/** A row that is due. */
export interface Due {
  readonly id: string
  /** Its lease ran out. */
  readonly suspect: boolean
  readonly crashes: number
  readonly bytes: number
}

/** A row that this worker has leased. */
export interface Claimed {
  readonly id: string
  readonly queue: string
  readonly message: Message
  readonly attempts: number
  /** Its runs under suspicion, with the one to come. */
  readonly crashes: number
  readonly paused: string | undefined
}

const DUE = `id::text, id AS position, leased_by IS NOT NULL AS suspect, crashes, length(body) AS bytes FROM reprise_data.waiting
  WHERE due_at <= now() AND queue = ANY($1::text[])`

/** The table of requests that were taken from the broker and are not yet finished, as one worker uses it. */
export class WaitingTable {
  readonly #worker = randomUUID()

  constructor(private readonly sql: Sql) {}

  /** Returns the new rows' ids, which rise in the order given. */
  async add(entries: readonly Entry[]): Promise<string[]> {
    const rows = await this.sql<{ id: string }>(
      `WITH added AS (
        INSERT INTO reprise_data.waiting (queue, properties, paused_operation, attempts, leased_by, due_at, body)
        SELECT queue, properties, paused, attempts, leased_by, now() + ${milliseconds('delay')},
          substring($7::bytea FROM start FOR length)
        FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::uuid[], $6::float8[], $8::int[], $9::int[])
          e(queue, properties, paused, attempts, leased_by, delay, start, length)
        WHERE ${DURABLY} RETURNING id
      ) SELECT id::text FROM added ORDER BY added.id`,
      [
        entries.map(({ queue }) => queue),
        entries.map(({ message }) => storeProperties(message.properties)),
        entries.map(({ paused }) => paused ?? null),
        entries.map(({ attempts }) => attempts ?? 0),
        entries.map(({ leased }) => (leased ? this.#worker : null)),
        entries.map(({ leased, delayMs }) => (leased ? LEASE_MS : (delayMs ?? 0))),
        ...packed(entries.map(({ message }) => message.content)),
      ],
    )
    return rows.map(({ id }) => id)
  }

  /** The oldest rows that are due, but for those of operations that are still paused. */
  due(queues: readonly string[], limit: number): Promise<Due[]> {
    return this.sql<Due>(
      `WITH RECURSIVE held(operation) AS (
        SELECT min(paused_operation) FROM reprise_data.waiting
        UNION ALL SELECT (SELECT min(paused_operation) FROM reprise_data.waiting WHERE paused_operation > operation)
        FROM held WHERE operation IS NOT NULL
      )
      (SELECT ${DUE} AND paused_operation IS NULL ORDER BY due_at, position LIMIT $2)
      UNION ALL SELECT resumed.* FROM held,
        LATERAL (SELECT ${DUE} AND paused_operation = held.operation ORDER BY position LIMIT $2) resumed
      WHERE held.operation IS NOT NULL AND held.operation NOT IN (SELECT operation FROM reprise_data.paused)
      ORDER BY position`,
      [queues, limit],
    )
  }

  /** Leases those of the rows that are still due. A suspect's run is counted here, before it can crash us. */
  async claim(ids: readonly string[]): Promise<Claimed[]> {
    type Row = Omit<Claimed, 'message' | 'paused'> & { properties: string; body: Buffer; paused: string | null }
    const rows = await this.sql<Row>(
      `WITH claimed AS (
        UPDATE reprise_data.waiting SET crashes = crashes + (leased_by IS NOT NULL)::int, leased_by = $2, due_at = ${LEASE}
        WHERE id IN (SELECT id FROM reprise_data.waiting WHERE id = ANY($1::bigint[]) AND due_at <= now() FOR UPDATE SKIP LOCKED)
        RETURNING *
      ) SELECT id::text, queue, properties, body, attempts, crashes, paused_operation AS paused FROM claimed ORDER BY claimed.id`,
      [ids, this.#worker],
    )
    return rows.map(({ properties, body, paused, ...row }) => ({
      ...row,
      paused: paused ?? undefined,
      message: { properties: restoreProperties(properties), content: body },
    }))
  }

  async renew(ids: readonly string[]): Promise<void> {
    const text = `UPDATE reprise_data.waiting SET due_at = ${LEASE} WHERE id = ANY($1::bigint[]) AND leased_by = $2`
    await this.sql(text, [ids, this.#worker])
  }

  /** Ends leases. Their requests have not crashed this worker, so they are suspects no more. */
  async release(rows: readonly (Terms & { id: string })[]): Promise<void> {
    await this.sql(
      `UPDATE reprise_data.waiting w SET leased_by = NULL, crashes = 0, attempts = r.attempts, paused_operation = r.paused,
        due_at = now() + ${milliseconds('r.delay')}
      FROM unnest(${array(1, 'bigint')}, $2::int[], $3::text[], $4::float8[]) r(id, attempts, paused, delay)
      WHERE w.id = r.id AND w.leased_by = $5`,
      [
        rows.map(({ id }) => id),
        rows.map(({ attempts }) => attempts ?? 0),
        rows.map(({ paused }) => paused ?? null),
        rows.map(({ delayMs }) => delayMs ?? 0),
        this.#worker,
      ],
    )
  }

  async remove(ids: readonly string[]): Promise<void> {
    await this.sql('DELETE FROM reprise_data.waiting WHERE id = ANY($1::bigint[])', [ids])
  }
}
