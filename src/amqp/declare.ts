import type { ChannelModel, Options } from 'amqplib'
import { ACCESS_REFUSED, attempt, probeQueue } from './probe.js'
import { SetupError } from '../core/setup-error.js'

/** From RabbitMQ 4 on, a quorum queue drops a message after 20 deliveries. We park what crashes us, so none need go. */
const DELIVERY_LIMIT = 2_000_000_000

/** How Reprise declares a request queue. */
export const queueOptions = (type: 'quorum' | 'classic'): Options.AssertQueue => ({
  durable: true,
  arguments: { 'x-queue-type': type, ...(type === 'quorum' && { 'x-delivery-limit': DELIVERY_LIMIT }) },
})

/**
 * Declares a request queue, or accepts it as it is. Returns how an existing one differs from ours, in the broker's
 * words, which it tells only to a login that may configure the queue.
 * @throws SetupError if it neither exists nor can be made, or if this login may not read it.
 */
export async function declareQueue(
  connection: ChannelModel,
  name: string,
  type: 'quorum' | 'classic',
): Promise<string | undefined> {
  const refusal = await attempt(connection, (channel) => channel.assertQueue(name, queueOptions(type)))
  if (!refusal) return undefined
  const { objection } = await probeQueue(connection, name)
  if (!objection) return refusal.code === ACCESS_REFUSED ? undefined : refusal.text
  if (objection.code === ACCESS_REFUSED) {
    throw new SetupError(`Cannot consume from the queue "${name}": ${objection.text}. Let this login read it.`)
  }
  throw new SetupError(
    `Cannot declare the queue "${name}": ${refusal.text}. Create it, or let this login configure it.`,
  )
}
