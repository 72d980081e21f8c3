import { connect } from 'amqplib'
import { z } from 'zod'
import { handler, Refusal } from '../../src/index.js'
import { write } from '../support/ledger.js'

/** Writes its note, publishes each `[exchange, routingKey, payload, options]`, and ends as it is told. */
export const announce = handler({
  input: z.object({ messages: z.array(z.array(z.any())), end: z.enum(['refuse', 'throw']).optional() }),
  async run({ messages, end }, { db, publish }) {
    await write(db, 'announced')
    for (const [exchange, routingKey, payload, options] of messages) publish(exchange, routingKey, payload, options)
    if (end) throw end === 'refuse' ? new Refusal('no', 'No') : new Error('No')
  },
})

/** For `reprise worker --app`. */
export const handlers = { announce }

/** A new queue, and the messages that have arrived in it. */
export async function listen(site) {
  const queue = site.newQueue()
  const connection = await connect(site.amqpUrl)
  site.defer(() => connection.close())
  const channel = await connection.createChannel()
  await channel.assertQueue(queue)
  const received: any[] = []
  await channel.consume(queue, (message) => message && received.push(message), { noAck: true })
  return { queue, channel, received, texts: () => received.map(({ content }) => content.toString()) }
}

export const unsent = async (site) => (await site.sql('SELECT FROM reprise_data.outbox WHERE sent_at IS NULL')).length

export const parked = (site) => site.sql('SELECT cause, detail, exchange, queue FROM reprise_data.parked ORDER BY id')
