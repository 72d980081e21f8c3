/**
 * The order among the deferred requests of one ordering key, which is that of their ids.
 *
 * Only a key's first row has a `run_at`, so a claim never has to step over the rows behind it. Whoever adds or removes
 * a row of a key runs `unblockKeys` afterwards, under a lock: without it, one worker could add a row behind another
 * that a second worker is just deleting, and neither would see that the new row is first.
 *
 * A key is *stalled* while its first one-way request is being retried, is paused or is parked. That may last for
 * hours, so requests whose callers wait for a reply pass the one-way ones: the first of those then has a `run_at` too.
 */
import type { PurgeTask } from '../../core/handler.js'
import type { Statement } from '../../postgres/sql.js'
import { ANY_HOLDER, holderOf } from '../parked.js'
import { isPaused } from '../paused.js'
import { LEASE_END, type QueueKey } from './row.js'

/** One advisory lock for all keys. Its number must never change, for workers of different versions share it. */
export const LOCK_KEY_ORDER: Statement = ['SELECT pg_advisory_xact_lock(32199698154812264)']

/** SQL for `value` of the first row of one kind that has the `ordering_key` and `queue` of the row `of`. */
export const firstOf = (of: string, kind: 'one_way' | 'NOT one_way', value = 'id', more = 'true'): string => `(
  SELECT ${value} FROM reprise_data.waiting earlier
  WHERE earlier.ordering_key = ${of}.ordering_key AND earlier.queue = ${of}.queue AND ${kind} AND ${more}
  ORDER BY earlier.id LIMIT 1)`

const isFailing = (of: string): string =>
  `${firstOf(of, 'one_way', `attempts > 0 OR ${isPaused('earlier.operation_name')}`)} IS TRUE`

/** SQL for whether the key of the row `of` is stalled. */
export const isStalled = (of: string): string => `(${isFailing(of)} OR ${holderOf(of, 'id')} IS NOT NULL)`

/** A query for the places of the first one-way request, call and parked request of each of the `keys`. */
const stateOf = (keys: string): string => `
  SELECT k.queue, k.ordering_key, ${firstOf('k', 'one_way')} AS one_way, ${firstOf('k', 'NOT one_way')} AS call,
    ${holderOf('k', 'position')} AS parked,
    ${isFailing('k')} AS failing
  FROM (${keys}) k (queue, ordering_key) OFFSET 0`

/** A key that has deferred or parked requests. */
export type HeldKey = [queue: string, orderingKey: string, hasDeferred: boolean, stalled: boolean]

/** SQL for whether any key has deferred or parked requests. */
export const ANY_KEY_HELD = `(EXISTS (SELECT FROM reprise_data.waiting WHERE ordering_key IS NOT NULL) OR ${ANY_HOLDER})`

/** SQL for the JSON list of {@link HeldKey} among two arrays of queues and keys, or null. */
export const heldKeys = (queues: string, keys: string): string => `(
  SELECT json_agg(json_build_array(queue, ordering_key, least(one_way, call) IS NOT NULL, failing OR parked IS NOT NULL))
  FROM (${stateOf(`SELECT DISTINCT * FROM unnest(${queues}) queue, unnest(${keys}) key`)}) state
  WHERE least(one_way, call, parked) IS NOT NULL)`

// A row that the worker $1 has claimed along with the one before it goes on under that worker's lease.
const unblock = (keys: string): string => `
  UPDATE reprise_data.waiting SET run_at = CASE WHEN leased_by = $1::uuid THEN ${LEASE_END} ELSE now() END
  WHERE run_at IS NULL AND id = ANY(ARRAY(
    SELECT unnest(ARRAY[
      CASE WHEN one_way = least(one_way, call, parked) THEN one_way END,
      CASE WHEN call = least(one_way, call) OR failing OR parked IS NOT NULL THEN call END])
    FROM (${stateOf(keys)}) state))`

const GIVEN_KEYS = 'SELECT DISTINCT * FROM unnest($2::text[], $3::text[])'
const UNBLOCK = unblock(GIVEN_KEYS)
const UNBLOCK_ALL = unblock('SELECT DISTINCT queue, ordering_key FROM reprise_data.waiting WHERE run_at IS NULL')

const columnsOf = (keys: readonly QueueKey[]): string[][] => [
  keys.map(({ queue }) => queue),
  keys.map(({ orderingKey }) => orderingKey),
]

/** Makes the first row of each key claimable, unless it is already. */
export const unblockKeys = (keys: readonly QueueKey[], worker?: string): Statement => [
  UNBLOCK,
  [worker ?? null, ...columnsOf(keys)],
]

/** Does so for every key, in case a row was deleted by hand or by 0.1.0, or a command was killed halfway. */
export const keyRepair: PurgeTask = async (sql) => {
  await sql(UNBLOCK_ALL, [null])
  return 0
}

/** The rows of keys that have stalled no longer count as overflow, whose room is for work that is moving. */
export const exemptFromOverflow = (keys: readonly QueueKey[]): Statement => [
  `UPDATE reprise_data.waiting SET overflow = false
   WHERE overflow AND (queue, ordering_key) IN (SELECT * FROM unnest($1::text[], $2::text[]))`,
  columnsOf(keys),
]
