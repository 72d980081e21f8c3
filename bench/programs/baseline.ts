import { type ChannelModel, type ConfirmChannel, connect, type ConsumeMessage } from 'amqplib'
import { XMLBuilder, XMLParser } from 'fast-xml-parser'
import { expose, now, type WorkerCommands } from './expose.js'

/** The attributes of a request's or a reply's one element. */
export type Fields = Record<string, string | undefined>

/** A request as the baselines read it. */
export interface Request {
  id: string
  login: string
  operation: string
  input: Fields
}

/** A reply's body, and whether it is a stored one. */
export type Answer = [body: string, replayed: boolean]

/** A baseline's way to the database. */
export interface Store {
  /** Runs the resend check, the operation and the saving of the reply in one transaction. */
  answer(request: Request): Promise<Answer>
  close(): Promise<void>
}

const options = { ignoreAttributes: false, attributeNamePrefix: '@' }
const parser = new XMLParser({ ...options, attributeNamePrefix: '' })
const builder = new XMLBuilder({ ...options, suppressEmptyNode: true, suppressBooleanAttributes: false })

/** The XML of a reply. */
export function render(operation: string, fields: Fields): string {
  const attributes: Fields = {}
  for (const name in fields) attributes[`@${name}`] = fields[name]
  return builder.build({ response: { [operation]: attributes } })
}

function read({ content, properties }: ConsumeMessage): Request {
  const { request } = parser.parse(content.toString(), true) as { request: Record<string, Fields> }
  const operation = Object.keys(request)[0]!
  return { id: properties.messageId, login: properties.userId, operation, input: request[operation]! }
}

/** A duplicate key or a deadlock: the transaction is run again. */
const CONFLICTS = new Set(['23505', '40P01'])

async function answer(store: Store, request: Request): Promise<Answer> {
  for (;;) {
    try {
      return await store.answer(request)
    } catch (error) {
      if (!CONFLICTS.has((error as { code: string }).code)) throw error
    }
  }
}

/** Serves a queue with plain amqplib: commit, publish persistently, wait for the confirm, acknowledge. */
export function serveBaseline(open: (pool: number) => Promise<Store>): void {
  let opened: { pool: number; store: Store } | undefined
  let connection: ChannelModel
  let channel: ConfirmChannel
  let unacknowledged = 0

  expose<WorkerCommands>({
    async start({ queue, pool, prefetch }) {
      if (opened?.pool !== pool) {
        await opened?.store.close()
        opened = { pool, store: await open(pool) }
      }
      const { store } = opened
      connection = await connect(process.env.AMQP_URL!, { noDelay: true })
      channel = await connection.createConfirmChannel()
      await channel.prefetch(prefetch)

      async function handle(message: ConsumeMessage): Promise<void> {
        unacknowledged++
        const [body, replayed] = await answer(store, read(message))
        const { replyTo, correlationId, messageId } = message.properties
        const properties = {
          persistent: true,
          contentType: 'application/xml',
          correlationId: correlationId ?? messageId,
          headers: replayed ? { status: 200, replayed } : { status: 200 },
        }
        channel.sendToQueue(replyTo, Buffer.from(body), properties, (error) => {
          if (error) throw error
          channel.ack(message)
          unacknowledged--
        })
      }
      await channel.consume(queue, (message) => void handle(message!))
      return now()
    },
    async stop() {
      await closeWhenIdle(channel, () => unacknowledged === 0)
      await connection.close()
    },
  })
}

/** Closing the channel first gets the last acknowledgements to the broker. */
export async function closeWhenIdle(channel: { close(): Promise<void> }, idle: () => boolean): Promise<void> {
  while (!idle()) await new Promise((resolve) => setTimeout(resolve, 5))
  await channel.close()
}
