import { randomUUID } from 'node:crypto'
import { connect } from '../client/index.js'
import type { Log } from './install.js'

const REQUEST = '<request><general-lock id="7" doc-type="demo" lock="true" timeout="5"/></request>'

/** Sends a lock request and then its resend, and prints both replies. */
export async function runDemo(print: Log, signal: AbortSignal): Promise<void> {
  const id = randomUUID()
  const client = await connect()
  try {
    for (const heading of [`A lock request, with the id ${id}:\n  ${REQUEST}`, 'Its resend, under the same id:']) {
      const { body, status, replayed } = await client.callXml(REQUEST, { id, signal })
      print(`\n${heading}`)
      print(`  status ${status}, ${replayed ? 'replayed from the stored reply' : 'handled'}:\n  ${body}`)
    }
  } finally {
    await client.close()
  }
}
