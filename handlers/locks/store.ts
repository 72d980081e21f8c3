import { arrayOf, type Sql, sweep, type TransactionSql } from '../../src/index.js'
import { asJson, fromEpoch, readJson, toEpoch } from '../common/sql.js'
import type { LockKey } from './key.js'
import type { Lock, LockCommand } from './rules.js'

// Rows are reached by upserts alone. Those always go through the primary key, whereas a join that was planned on an
// empty table would go on scanning it as it grows. A free lock's row has no user, and "expired" when it was freed.

const claimStatement = `
  WITH start AS MATERIALIZED (SELECT ${toEpoch('clock_timestamp()')} AS time, nextval('reprise_data.fences'::regclass) AS fence),
  claimed AS (
    INSERT INTO reprise_data.locks AS lock (id, doc_type, user_id, holder, fence, expires_at)
    SELECT id, doc_type, user_id, holder, start.fence, ${fromEpoch('start.time + timeout')}
    FROM start, unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[], $5::bigint[])
      AS wanted (id, doc_type, user_id, holder, timeout)
    ORDER BY id, doc_type COLLATE "C"
    ON CONFLICT (id, doc_type) DO UPDATE SET fence = lock.fence
    RETURNING lock.*, xmax <> 0 AS existed
  ),
  found AS (
    SELECT count(*) AS total, json_agg(
      json_build_array(id || ' '::text || doc_type, user_id, holder, fence::text, ${toEpoch('expires_at')})
    ) FILTER (WHERE existed) AS rows FROM claimed
  )
  SELECT ${asJson(`json_build_array(start.time, start.fence::text, rows, ${toEpoch('clock_timestamp()')}, ARRAY(
    SELECT nextval('reprise_data.fences'::regclass)::text FROM generate_series(1, $6::integer) WHERE found.total > 0
  ))`)} FROM start, found`

type Row = [key: string, user: number | null, holder: string, fence: string, expiresAt: number | null]

/** The state of some locks, whose rows are now locked. */
export interface Claim {
  /** By `keyText`, the rows that were there already; `undefined` for a free one. */
  readonly existing: ReadonlyMap<string, Lock | undefined>
  /** The time and fence with which absent rows were inserted, read before any wait. */
  readonly start: { readonly time: number; readonly fence: string }
  /** Read after the last row was locked, as are `fences`. */
  readonly now: number
  /** Rising, and above every fence that these locks ever had. */
  readonly fences: readonly string[]
}

/**
 * Locks a row for each command's key, in the one order that all transactions follow. An absent row is inserted as
 * its command would leave it, so that taking a free lock needs no second write. The keys must differ.
 */
export async function claim(sql: Sql, commands: readonly LockCommand[], fenceCount: number): Promise<Claim> {
  const [time, fence, rows, now, fences] = readJson<[number, string, Row[] | null, number, string[]]>(
    await sql(claimStatement, [
      arrayOf(commands, ({ id }) => id),
      arrayOf(commands, ({ docType }) => docType),
      arrayOf(commands, ({ action, user }) => (action === 'lock' ? user : null)),
      arrayOf(commands, ({ action, holder }) => (action === 'lock' ? holder : null)),
      arrayOf(commands, ({ action, timeoutMs }) => (action === 'lock' ? timeoutMs || null : 0)),
      fenceCount,
    ]),
  )
  const existing = new Map<string, Lock | undefined>()
  for (const [key, user, holder, fence, expiresAt] of rows ?? []) {
    existing.set(key, user === null ? undefined : { user, holder, fence, expiresAt })
  }
  return { existing, start: { time, fence }, now, fences }
}

const saveStatement = `
  INSERT INTO reprise_data.locks (id, doc_type, user_id, holder, fence, expires_at)
  SELECT id, doc_type, user_id, holder, fence, ${fromEpoch('expires_at')}
  FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[], $5::bigint[], $6::bigint[])
    AS changed (id, doc_type, user_id, holder, fence, expires_at)
  ON CONFLICT (id, doc_type) DO UPDATE
  SET user_id = excluded.user_id, holder = excluded.holder, fence = excluded.fence, expires_at = excluded.expires_at`

/** Overwrites claimed rows. */
export function save(sql: TransactionSql, changes: readonly { key: LockKey; lock?: Lock }[], now: number): void {
  sql.later(saveStatement, [
    arrayOf(changes, ({ key }) => key.id),
    arrayOf(changes, ({ key }) => key.docType),
    arrayOf(changes, ({ lock }) => lock?.user ?? null),
    arrayOf(changes, ({ lock }) => lock?.holder ?? null),
    arrayOf(changes, ({ lock }) => lock?.fence ?? null),
    arrayOf(changes, ({ lock }) => (lock ? lock.expiresAt : now)),
  ])
}

const recordStatement = `
  INSERT INTO reprise_data.forced_unlocks (lock_id, doc_type, former_user_id, freed_by)
  SELECT * FROM unnest($1::bigint[], $2::text[], $3::bigint[], $4::text[])`

/** Records who freed whose lock. */
export function recordForced(sql: TransactionSql, forced: readonly { command: LockCommand; lock: Lock }[]): void {
  sql.later(recordStatement, [
    arrayOf(forced, ({ command }) => command.id),
    arrayOf(forced, ({ command }) => command.docType),
    arrayOf(forced, ({ lock }) => lock.user),
    arrayOf(forced, ({ command }) => command.user),
  ])
}

/** Deletes the rows of locks that were freed, or expired, over a minute ago. */
export const purgeLocks = sweep({
  table: 'reprise_data.locks',
  where: `expires_at < statement_timestamp() - interval '1 minute'`,
})
