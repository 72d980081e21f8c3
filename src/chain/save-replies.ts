import { arrayOf, DURABLY, isoTime } from '../database/sql.js'
import { sqlState } from '../database/sql-errors.js'
import { type Group, MOST_REPLY_BYTES } from '../engine/group.js'
import type { Runtime } from '../engine/runtime.js'
import { storeMessages } from '../outbox/message.js'
import { beginAgain, RESTORE_ROLE } from './begin.js'
import type { Run } from './run.js'

/** Another worker has committed one of the group's requests. That is nobody's failure. */
export class AlreadyStored extends Error {}

/** A plain INSERT, so that of two runs of one request only one can commit. */
export const saveSql = (table: string): string => `
  WITH saved AS (
    INSERT INTO ${table} (request_id, operation, sender, user_id, status, fingerprint, headers, body, processed_at)
    SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[]), unnest($4::bigint[]),
      unnest($5::smallint[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]), statement_timestamp()
  )
  SELECT ${isoTime('statement_timestamp()')} WHERE ${DURABLY}`

/** The one order in which all workers save, so that two groups with several requests in common do not deadlock. */
const byKey = (a: Run, b: Run): number => (a.job.key! < b.job.key! ? -1 : 1)

const bytesOf = (items: readonly { body: string | Buffer | undefined }[]): number =>
  items.reduce((bytes, { body }) => bytes + (body?.length ?? 0), 0)

/**
 * Stores the replies and the outbox, commits, and begins the group's next transaction if it has one, all in one round
 * trip. Returns when the replies were stored, if any were.
 */
export async function saveAndCommit(group: Group, runtime: Runtime): Promise<string | undefined> {
  const { connection, runs, operation } = group
  if (connection.doomed) throw connection.doomed
  const messages = runs.flatMap((run) => run.messages ?? [])
  if (runs.length > 1 && bytesOf(runs) + bytesOf(messages) > MOST_REPLY_BYTES) {
    throw new RangeError('The replies are too large for one group')
  }
  group.enter('commit')
  if (group.restoresRole) connection.later(RESTORE_ROLE)
  if (messages.length > 0) storeMessages(connection, operation!.name, messages)
  const replies = runs.filter((run) => run.body !== undefined && run.job.key !== undefined).sort(byKey)
  const saving =
    replies.length > 0
      ? connection.rows<[string]>(runtime.statements.save, [
          arrayOf(replies, (run) => run.job.request.id!),
          arrayOf(replies, (run) => run.job.request.operation),
          arrayOf(replies, (run) => run.job.request.sender),
          arrayOf(replies, (run) => run.job.request.user),
          arrayOf(replies, (run) => run.failure?.status ?? 200),
          arrayOf(replies, (run) => run.job.fingerprint),
          arrayOf(replies, (run) => (run.headers ? JSON.stringify(run.headers) : null)),
          arrayOf(replies, (run) => run.body!),
        ])
      : undefined
  // Without replies nothing was written, and a rollback does not wait for the disk.
  const end = saving ? 'COMMIT' : 'ROLLBACK'
  connection.committing = saving !== undefined
  const next = group.reserveNext() ? `; ${beginAgain(group, runtime)}` : ''
  const [saved, answer] = await Promise.allSettled([saving, connection.query({ text: end + next })])
  if (saved.status === 'rejected') throw sqlState(saved.reason) === '23505' ? new AlreadyStored() : saved.reason
  if (answer.status === 'rejected') throw answer.reason
  const results = [answer.value].flat()
  if (results[0]!.command !== end) throw connection.doomed ?? new Error('PostgreSQL rolled the transaction back')
  if (next) group.xid = (results.at(-1)!.rows[0] as { xid: string }).xid
  connection.committing = false
  return saved.value?.[0]![0]
}
