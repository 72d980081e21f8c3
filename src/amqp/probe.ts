// AMQP cannot be asked about a queue or a permission. It can only refuse an attempt, and say why.
import { randomUUID } from 'node:crypto'
import type { ChannelModel, ConfirmChannel } from 'amqplib'
import { describeError } from '../core/setup-error.js'

export const ACCESS_REFUSED = 403
export const NOT_FOUND = 404
const PRECONDITION_FAILED = 406

/** The broker's reason for closing a channel. */
export interface Objection {
  /** 403 for a permission, 404 for what does not exist, 406 for arguments. */
  code: number | undefined
  text: string
}

/** Makes an attempt on a channel of its own, and returns the broker's objection if it has one. */
export async function attempt(
  connection: ChannelModel,
  action: (channel: ConfirmChannel) => Promise<unknown>,
): Promise<Objection | undefined> {
  const channel = await connection.createConfirmChannel()
  let reason: unknown
  channel.on('error', (error) => (reason = error))
  try {
    await action(channel)
    await channel.close()
    return undefined
  } catch (error) {
    reason ??= error
    return { code: (reason as { code?: number }).code, text: describeError(reason) }
  }
}

/** What keeps this login from consuming a queue, if anything does. No message is taken. */
export async function probeConsume(connection: ChannelModel, queue: string): Promise<Objection | undefined> {
  // The broker checks the permission, then the queue, and last the priority, which is invalid on purpose.
  const objection = await attempt(connection, (channel) =>
    channel.consume(queue, () => {}, { arguments: { 'x-priority': 'reprise probe' } }),
  )
  return objection?.code === PRECONDITION_FAILED ? undefined : objection
}

/** What a login can learn of a queue. Without an objection, the queue exists. */
export interface QueueState {
  objection?: Objection | undefined
  /** Absent if the broker does not tell them to this login. */
  counts?: { messageCount: number; consumerCount: number }
}

/** Looks at a queue without creating it. */
export async function probeQueue(connection: ChannelModel, queue: string): Promise<QueueState> {
  let counts: QueueState['counts']
  const objection = await attempt(connection, async (channel) => (counts = await channel.checkQueue(queue)))
  // RabbitMQ 4.2.6 and 4.3.0 refuse a passive declare to a login that may read the queue but not configure it.
  if (objection?.code === ACCESS_REFUSED) return { objection: await probeConsume(connection, queue) }
  return { objection, counts }
}

/** What keeps this login from publishing as `userId`, if anything does. No queue gets the message. */
export const probePublish = (connection: ChannelModel, userId: string): Promise<Objection | undefined> =>
  attempt(connection, (channel) => {
    channel.publish('', `reprise.probe.${randomUUID()}`, Buffer.alloc(0), { userId })
    return channel.waitForConfirms()
  })
