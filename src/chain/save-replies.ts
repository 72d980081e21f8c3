import { begin, RESTORE_ROLE, setUp } from '../postgres/begin.js'
import { sqlState } from '../postgres/sql-errors.js'
import { addMessages } from '../store/outbox.js'
import type { NewReply } from '../store/replies.js'
import type { Attempt } from './attempt.js'
import { type Group, MOST_REPLY_BYTES } from './group.js'
import { AlreadyStored } from './plan.js'

const UNIQUE_VIOLATION = '23505'

/** The one order in which all workers save, so that two groups with several requests in common do not deadlock. */
const byKey = (a: Attempt, b: Attempt): number => (a.request.replyKey! < b.request.replyKey! ? -1 : 1)

const bytesOf = (items: readonly { body: string | Buffer | undefined }[]): number =>
  items.reduce((bytes, { body }) => bytes + (body?.length ?? 0), 0)

const rowOf = ({ request, failure, headers, body }: Attempt): NewReply => ({
  key: request.info,
  status: failure?.status ?? 200,
  fingerprint: request.fingerprint,
  headers,
  body: body!,
})

/**
 * Stores the outbox and the replies, commits, and begins the group's next transaction if it has one, all in one round
 * trip. Returns the `processedAt` of the new replies, if it has stored any.
 */
export async function saveAndCommit(group: Group): Promise<string | undefined> {
  const { connection, attempts, plan, runtime } = group
  if (connection.doomed) throw connection.doomed
  const messages = attempts.flatMap((attempt) => attempt.messages ?? [])
  if (attempts.length > 1 && bytesOf(attempts) + bytesOf(messages) > MOST_REPLY_BYTES) {
    throw new RangeError('The replies are too large for one group')
  }
  const replies = attempts
    .filter(({ body, request }) => body !== undefined && request.replyKey !== undefined)
    .sort(byKey)
  group.enter('commit')
  if (plan.restoresRole) connection.later(RESTORE_ROLE)
  // Without replies nothing was written, and a rollback does not wait for the disk.
  const end = replies.length > 0 ? 'COMMIT' : 'ROLLBACK'
  connection.committing = end === 'COMMIT'
  const next = group.reserveNext()
    ? `; ${begin(plan.operation, runtime.database.dataSource)}; ${setUp(plan, group.xid !== '')}`
    : ''
  const [added, saved, ended] = await Promise.allSettled([
    messages.length > 0 ? addMessages(connection, plan.operation!.name, messages) : undefined,
    replies.length > 0 ? runtime.saveReplies(connection, replies.map(rowOf)) : undefined,
    connection.query({ text: end + next }),
  ])
  if (added.status === 'rejected') throw added.reason
  if (saved.status === 'rejected')
    throw sqlState(saved.reason) === UNIQUE_VIOLATION ? new AlreadyStored() : saved.reason
  if (ended.status === 'rejected') throw ended.reason
  const results = [ended.value].flat()
  if (results[0]!.command !== end) throw connection.doomed ?? new Error('PostgreSQL rolled the transaction back')
  if (next) group.xid = (results.at(-1)!.rows[0] as { xid: string }).xid
  connection.committing = false
  if (added.value) runtime.events.emit('outboxFilled', added.value)
  return saved.value
}
