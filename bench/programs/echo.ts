// The broker's limit: no parsing and no database. One acknowledgement covers all that a confirm has covered.
import { type ChannelModel, type ConfirmChannel, connect, type ConsumeMessage } from 'amqplib'
import { closeWhenIdle } from './baseline.js'
import { expose, now, type WorkerCommands } from './expose.js'

let connection: ChannelModel
let channel: ConfirmChannel
let unconfirmed = 0
let confirmed: ConsumeMessage | undefined

function acknowledge(): void {
  channel.ack(confirmed!, true)
  confirmed = undefined
}

function echo(message: ConsumeMessage | null): void {
  const { replyTo, messageId: correlationId, contentType } = message!.properties
  const properties = { persistent: true, contentType, correlationId, headers: { status: 200 } }
  unconfirmed++
  // All replies go to one queue, which confirms them in order.
  channel.sendToQueue(replyTo, message!.content, properties, (error) => {
    if (error) throw error
    if (!confirmed) setImmediate(acknowledge)
    confirmed = message!
    unconfirmed--
  })
}

expose<WorkerCommands>({
  async start({ queue, prefetch }) {
    connection = await connect(process.env.AMQP_URL!, { noDelay: true })
    channel = await connection.createConfirmChannel()
    await channel.prefetch(prefetch)
    await channel.consume(queue, echo)
    return now()
  },
  async stop() {
    await closeWhenIdle(channel, () => unconfirmed === 0 && !confirmed)
    await connection.close()
  },
})
