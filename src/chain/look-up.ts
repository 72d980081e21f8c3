import type { Request } from '../core/request.js'
import { begin } from '../postgres/begin.js'
import { BEFORE_LOOK_UP, type Found } from '../store/look-up.js'
import { type FoundReply, isTooLarge } from '../store/replies.js'
import { readRights } from '../store/rights.js'
import type { Attempt } from './attempt.js'
import { type Group, MOST_REPLY_BYTES } from './group.js'

/** What the database knows of a group's requests, before any of them runs. */
export interface Facts extends Pick<Found, 'paused' | 'crashed' | 'now'> {
  readonly stored: ReadonlyMap<Attempt, FoundReply>
  /** For a request from the broker whose ordering key has deferred or parked requests. */
  readonly keyStateOf: (request: Request) => { hasDeferred: boolean; stalled: boolean } | undefined
  readonly hasRight: (user: number, right: string) => boolean
}

/** Begins the transaction and reads the facts, in one round trip. */
export async function lookUp(group: Group): Promise<Facts> {
  const { connection, attempts, plan, runtime } = group
  const { operation, lockTimeoutMs, idleLimitMs } = plan
  const keyed = attempts.filter(({ request }) => request.replyKey !== undefined)
  const users = new Set<number>()
  const queues = new Set<string>()
  const orderingKeys: string[] = []
  for (const { request } of attempts) {
    if (request.delegated || operation?.definition.rights) users.add(request.info.sender).add(request.info.user)
    if (!operation || request.orderingKey === undefined || request.brokerQueue === undefined) continue
    queues.add(request.brokerQueue)
    orderingKeys.push(request.orderingKey)
  }
  const [, hasRight, found] = await Promise.all([
    connection.query({ text: `${begin(operation, runtime.database.dataSource)}; ${BEFORE_LOOK_UP}` }),
    readRights(connection, [...users]),
    runtime.lookUp(connection, {
      keys: keyed.map(({ request }) => request.info),
      operation: operation?.name,
      orderingKeys,
      queues: [...queues],
      mostBytesPerReply: Math.floor(MOST_REPLY_BYTES / attempts.length),
      lockTimeoutMs,
      idleLimitMs,
    }),
  ])
  if (found.xid === null) {
    // After a failover, only a new connection reaches the server that takes writes.
    connection.lose(new Error('The database is read-only'))
    throw connection.transient
  }
  const stored = new Map<Attempt, FoundReply>()
  found.replies.forEach((reply, index) => {
    if (isTooLarge(reply!)) throw new RangeError('The stored replies are too large for one group')
    stored.set(keyed[index]!, reply!)
  })
  group.xid = found.xid
  group.pid = found.pid
  const { paused, crashed, now, heldKeys } = found
  const states = new Map(
    heldKeys.map(([queue, key, hasDeferred, stalled]) => [nameOf(queue, key), { hasDeferred, stalled }]),
  )
  const keyStateOf: Facts['keyStateOf'] = ({ brokerQueue, orderingKey }) =>
    states.size > 0 && brokerQueue && orderingKey !== undefined
      ? states.get(nameOf(brokerQueue, orderingKey))
      : undefined
  return { paused, crashed, now, stored, keyStateOf, hasRight }
}

const nameOf = (queue: string, orderingKey: string): string => `${queue}\0${orderingKey}`
