// For tools. Nothing here may load TypeORM or the public API at run time: that would slow every command's start.
import type { Sql } from '../../src/index.js'
import { readName } from '../common/fields.js'
import { toEpoch } from '../common/sql.js'
import { readKey } from './key.js'

/** A held lock, as an operator sees it. */
export interface ListedLock {
  id: string
  docType: string
  user: number
  /** The user's broker logins, with commas; `null` for a user that only a gateway acts for. */
  login: string | null
  holder: string
  fence: string
  /** ISO 8601; `null` for an unlimited lock. */
  expiresAt: string | null
}

/** Which locks to list. All conditions must hold. */
export interface LockFilter {
  id?: string | number | bigint
  docType?: string
  /** A user's number or login. */
  user?: string | number
  /** Default: all. */
  limit?: number
}

const isHeld = 'user_id IS NOT NULL AND (expires_at IS NULL OR expires_at > clock_timestamp())'

const listStatement = `
  SELECT lock.id::text, doc_type AS "docType", user_id::text AS user,
    (SELECT string_agg(login, ', ' ORDER BY login) FROM reprise_data.logins WHERE user_id = lock.user_id) AS login,
    holder, fence::text, ${toEpoch('expires_at')}::text AS "expiresAt"
  FROM reprise_data.locks AS lock
  WHERE ${isHeld} AND ($1::bigint IS NULL OR id = $1) AND ($2::text IS NULL OR doc_type = $2)
    AND ($3::text IS NULL OR user_id::text = $3 OR user_id = (SELECT user_id FROM reprise_data.logins WHERE login = $3))
  ORDER BY lock.id, doc_type LIMIT $4`

/** The locks that are held now, by id and doc-type. @throws RangeError for a malformed filter. */
export async function listLocks(sql: Sql, { id, docType, user, limit }: LockFilter = {}): Promise<ListedLock[]> {
  const rows = await sql<Omit<ListedLock, 'user'> & { user: string }>(listStatement, [
    id === undefined ? null : readKey(id, '').id,
    docType === undefined ? null : readName('doc-type', docType),
    user === undefined ? null : readName('user', user),
    limit ?? null,
  ])
  return rows.map((row) => ({
    ...row,
    user: Number(row.user),
    expiresAt: row.expiresAt && new Date(Number(row.expiresAt)).toISOString(),
  }))
}

// One statement, for a tool's `sql` may have no transaction around it.
const forceStatement = `
  WITH held AS (
    SELECT user_id FROM reprise_data.locks
    WHERE id = $1 AND doc_type = $2 AND ${isHeld} AND ($4::text IS NULL OR fence::text = $4) FOR UPDATE
  ),
  freed AS (
    UPDATE reprise_data.locks SET user_id = NULL, holder = NULL, fence = NULL, expires_at = clock_timestamp()
    FROM held WHERE id = $1 AND doc_type = $2
  )
  INSERT INTO reprise_data.forced_unlocks (lock_id, doc_type, former_user_id, freed_by)
  SELECT $1, $2, user_id, $3 FROM held RETURNING former_user_id::text AS former`

/**
 * Frees anyone's lock, and records that `by` did. Returns the former holder's number, or `undefined` if it was free.
 * With `fence`, a lock that has been newly acquired since is left alone, and gives `undefined` too.
 * @throws RangeError for a malformed id or doc-type.
 */
export async function forceUnlock(
  sql: Sql,
  { id, docType, by, fence }: { id: string | number | bigint; docType?: string; by: string; fence?: string },
): Promise<number | undefined> {
  const key = readKey(id, docType)
  const [row] = await sql<{ former: string }>(forceStatement, [key.id, key.docType, by, fence ?? null])
  return row && Number(row.former)
}
