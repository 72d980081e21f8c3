// Takes locks with JSON requests, through Reprise's client or through bare amqplib.
import { randomUUID } from 'node:crypto'
import { connect as connectBare } from 'amqplib'
import { connect } from 'reprise-mq/client'
import { expose, now } from './expose.js'
import { checkLocked, lockInput } from './lock-input.js'

const REPLY_TO = 'amq.rabbitmq.reply-to'
const url = process.env.AMQP_URL!

type Reply = Record<string, unknown>
interface Caller {
  call(input: object): Promise<Reply>
  close(): Promise<void>
}

async function client(queue: string): Promise<Caller> {
  const connected = await connect({ queue })
  return { call: (input) => connected.call('general-lock', input) as Promise<Reply>, close: () => connected.close() }
}

/** It neither resends nor waits for confirms: the least that gets a reply. */
async function bare(queue: string): Promise<Caller> {
  const connection = await connectBare(url, { noDelay: true })
  const channel = await connection.createChannel()
  const userId = decodeURIComponent(new URL(url).username) || 'guest'
  const waiting = new Map<string, (reply: Reply) => void>()
  await channel.consume(
    REPLY_TO,
    (message) => {
      const { correlationId } = message!.properties
      waiting.get(correlationId)!(JSON.parse(message!.content.toString()))
      waiting.delete(correlationId)
    },
    { noAck: true },
  )
  const [type, contentType] = ['general-lock', 'application/json']
  return {
    call: (input) =>
      new Promise((resolve) => {
        const messageId = randomUUID()
        waiting.set(messageId, resolve)
        const properties = { messageId, userId, type, contentType, replyTo: REPLY_TO, persistent: true }
        channel.sendToQueue(queue, Buffer.from(JSON.stringify(input)), properties)
      }),
    close: () => connection.close(),
  }
}

export const commands = expose({
  /** Calls until it has made `count` calls or the time is up. */
  async run(load: { bare: boolean; queue: string; inFlight: number; count?: number; seconds?: number }) {
    const { queue, inFlight, count = Infinity, seconds = Infinity } = load
    const caller = await (load.bare ? bare(queue) : client(queue))
    const started = now()
    let sent = 0
    const keepCalling = async (): Promise<void> => {
      while (sent < count && now() - started < seconds * 1000) {
        const n = sent++
        checkLocked(n, await caller.call(lockInput(n)))
      }
    }
    await Promise.all(Array.from({ length: inFlight }, keepCalling))
    const ms = now() - started
    await caller.close()
    return { count: sent, ms }
  },
})
