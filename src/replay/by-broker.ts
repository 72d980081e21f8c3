import { CallError, type Client, RejectedError } from '../client/index.js'
import { resultOf } from './result.js'
import type { Runner } from './runner.js'

/** Runs lines as any caller would, through the workers. */
export function byBroker(client: Client, signal: AbortSignal): Runner {
  let replies = 0
  return async ({ id, operation, content, contentType, onBehalfOf, ticket, headers }) => {
    const repliesBefore = replies
    try {
      const reply = await client.request(
        { content, contentType, type: operation },
        { id, onBehalfOf, ticket, signal, headers: headers as Record<string, string> | undefined },
      )
      replies++
      return resultOf(reply)
    } catch (error) {
      if (!(error instanceof CallError)) throw error
      const { code, message, reply } = error
      if (error instanceof RejectedError) return { outcome: 'rejected', reason: message, fatal: code === 'no-queue' }
      // If nothing at all was answered for a whole timeout, each further line would only wait as long.
      return { outcome: 'unknown', reason: message, reply, fatal: replies === repliesBefore }
    }
  }
}
