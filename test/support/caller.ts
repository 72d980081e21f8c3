import { randomUUID } from 'node:crypto'
import { connect } from 'amqplib'
import { loginUrl } from './servers.js'

const REPLY_TIMEOUT_MS = 40_000

/** A caller on bare amqplib, which shares no code with the worker. It never resends by itself. */
export async function openCaller(login, queue, url?) {
  const connection = await connect(url ?? (await loginUrl(login)), { noDelay: true })
  connection.on('error', () => {})
  const channel = await connection.createConfirmChannel()
  channel.on('error', () => {})
  const { queue: replyTo } = await channel.assertQueue('', { exclusive: true })
  const waiting = new Map()
  await channel.consume(
    replyTo,
    (message) => {
      if (message) waiting.get(message.properties.correlationId ?? '')?.shift()?.(replyOf(message))
    },
    { noAck: true },
  )

  /** Publishes, with a fresh id unless one is given. `queue` among the properties names another queue. */
  const send = (body, { queue: to = queue, ...properties }: any = {}) =>
    new Promise((resolve, reject) => {
      const all = { messageId: randomUUID(), userId: login, persistent: true, ...properties }
      channel.sendToQueue(to, Buffer.from(body), all, (error) => (error ? reject(error) : resolve(all.messageId)))
    })

  const xml = (body, given: any = {}): Promise<any> =>
    new Promise((resolve, reject) => {
      const { expectEcho, ...properties } = { messageId: randomUUID(), replyTo, ...given }
      const echo = expectEcho ?? (properties.correlationId || properties.messageId || '')
      const timer = setTimeout(() => reject(new Error(`No reply to ${echo}`)), REPLY_TIMEOUT_MS).unref()
      waiting.set(echo, [...(waiting.get(echo) ?? []), (reply) => (clearTimeout(timer), resolve(reply))])
      send(body, properties).catch(reject)
    })

  const asJson = (type, properties) => ({ type, contentType: 'application/json', ...properties })
  return {
    channel,
    replyTo,
    send,
    xml,
    json: (operation, input = {}, properties = {}) => xml(JSON.stringify(input), asJson(operation, properties)),
    sendJson: (operation, input = {}, properties = {}) => send(JSON.stringify(input), asJson(operation, properties)),
    close: () => connection.close().catch(() => {}),
  }
}

function replyOf({ content, properties }) {
  const body = content.toString()
  const json = properties.contentType === 'application/json' ? JSON.parse(body) : undefined
  return { status: properties.headers.status, body, headers: properties.headers, properties, json }
}
