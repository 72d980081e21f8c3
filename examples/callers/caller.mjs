// A resending caller on bare amqplib. Usage: node caller.mjs [REQUEST_ID]
import { randomUUID } from 'node:crypto'
import amqp from 'amqplib'

const url = process.env.AMQP_URL ?? 'amqp://guest:guest@localhost'
const login = process.env.REPRISE_AMQP_LOGIN ?? (decodeURIComponent(new URL(url).username) || 'guest')
const queue = process.env.REPRISE_QUEUE ?? 'reprise.requests'
const REPLY_TO = 'amq.rabbitmq.reply-to'

/** Sends one copy on a connection of its own. Returns the reply, or nothing after `waitMs`. */
async function attempt(body, properties, waitMs) {
  const connection = await amqp.connect(url, { noDelay: true, timeout: waitMs })
  let timer
  try {
    const channel = await connection.on('error', () => {}).createChannel()
    return await new Promise((resolve, reject) => {
      timer = setTimeout(resolve, waitMs)
      channel.on('error', reject)
      channel
        .consume(REPLY_TO, resolve, { noAck: true })
        .then(() => channel.sendToQueue(queue, Buffer.from(body), properties))
        .catch(reject)
    })
  } finally {
    clearTimeout(timer)
    await connection.close().catch(() => {})
  }
}

async function call(body, id) {
  const now = Math.floor(Date.now() / 1000)
  // The same on every copy: that is what makes a resend safe.
  const properties = {
    messageId: id,
    userId: login,
    timestamp: now,
    headers: { 'sent-at': now },
    contentType: 'application/xml',
    replyTo: REPLY_TO,
    persistent: true,
  }
  for (const waitMs of [1000, 2000, 4000, 8000, 16_000]) {
    const reply = await attempt(body, properties, waitMs).catch((error) => console.error(error.message))
    if (reply && reply.properties.headers.status !== 503) return reply
    await new Promise((resolve) => setTimeout(resolve, (Math.random() * waitMs) / 2))
  }
  throw new Error(`The outcome is unknown. Resend with the id ${id}`)
}

const request = '<request><general-lock id="7" doc-type="invoice" lock="true" timeout="60"/></request>'
const { properties, content } = await call(request, process.argv[2] ?? randomUUID())
console.log(properties.headers.status, properties.headers.replayed ? 'replayed' : 'new', content.toString())
