import type { Properties } from '../core/message.js'
import type { Sql } from '../core/sql.js'
import { deleteParked, type Found, moveBack, parkedBatches, type ParkedFilter } from '../store/parked.js'
import { LOCK_KEY_ORDER, unblockKeys } from '../store/waiting/keys.js'

export { listParked, type Parked, type ParkedFilter, readParked } from '../store/parked.js'

/** Rows to a statement, so that a million parked requests need neither much memory nor a long transaction. */
const BATCH = 200

/** Removes the matching records batch by batch, and lets the requests go on that waited behind them. */
async function removeAll(sql: Sql, filter: ParkedFilter, remove: (batch: Found[]) => Promise<number>): Promise<number> {
  let removed = 0
  for await (const batch of parkedBatches(sql, filter, BATCH)) {
    removed += await remove(batch)
    const keys = batch.flatMap(({ queue, orderingKey }) => (orderingKey === null ? [] : { queue, orderingKey }))
    if (keys.length === 0) continue
    // A worker may be adding a request behind a record that it still sees. The lock waits until it has.
    await sql(...LOCK_KEY_ORDER)
    await sql(...unblockKeys(keys))
  }
  return removed
}

// Edited here and not in SQL, because properties may hold \u0000, which PostgreSQL's JSON functions refuse.
function forRedrive({ id, kind, cause, properties: text }: Found): { id: number; properties: Properties } {
  const properties = JSON.parse(text) as Properties
  // Its caller has had an answer, and may be long gone. It can fetch the new one with a resend.
  if (kind === 'request' && cause !== 'reply-refused') delete properties.replyTo
  return { id, properties }
}

/**
 * Hands requests back to the workers, as their original senders and with a fresh retry budget, and messages back to
 * the outbox. Each moves in one statement, so repeating it is harmless. Returns how many moved.
 */
export const redriveParked = (sql: Sql, filter: ParkedFilter): Promise<number> =>
  removeAll(sql, filter, (batch) => moveBack(sql, batch.map(forRedrive)))

/** Deletes parked records for good, and returns how many. */
export const discardParked = (sql: Sql, filter: ParkedFilter): Promise<number> =>
  removeAll(sql, filter, (batch) =>
    deleteParked(
      sql,
      batch.map(({ id }) => id),
    ),
  )
