import type { Channel, ChannelModel, Options } from 'amqplib'
import { describeError, SetupError } from '../setup-error.js'

/** From RabbitMQ 4 on, a quorum queue drops a message after 20 deliveries. We park what crashes us, so none need go. */
const DELIVERY_LIMIT = 2_000_000_000

/** How Reprise declares a request queue. */
export const queueOptions = (type: 'quorum' | 'classic'): Options.AssertQueue => ({
  durable: true,
  arguments: { 'x-queue-type': type, ...(type === 'quorum' && { 'x-delivery-limit': DELIVERY_LIMIT }) },
})

/**
 * Declares a request queue, or accepts it as it is. Returns how an existing one differs from ours, in the broker's
 * words. @throws SetupError if it neither exists nor can be made.
 */
export async function declareQueue(
  connection: ChannelModel,
  name: string,
  type: 'quorum' | 'classic',
): Promise<string | undefined> {
  // A refused declaration closes its channel, so each try has its own.
  const attempt = async (declare: (channel: Channel) => Promise<unknown>): Promise<string | undefined> => {
    const channel = (await connection.createChannel()).on('error', () => {})
    try {
      await declare(channel)
    } catch (error) {
      return describeError(error)
    }
    await channel.close()
    return undefined
  }
  const difference = await attempt((channel) => channel.assertQueue(name, queueOptions(type)))
  if (difference === undefined || (await attempt((channel) => channel.checkQueue(name))) === undefined)
    return difference
  throw new SetupError(`Cannot declare the queue "${name}": ${difference}. Create it, or let this login configure it.`)
}
