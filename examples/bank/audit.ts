import { handler } from 'reprise-mq'
import { z } from 'zod'

// The outbox delivers at least once. A Reprise worker on the receiving queue makes that exactly once.
const transferred = handler({
  input: z.object({ request: z.string(), from: z.string(), to: z.string(), cents: z.int() }),
  shareTransaction: true,
  async run({ request, from, to, cents }, { sql }) {
    await sql('INSERT INTO audit_log (request, entry) VALUES ($1, $2)', [request, `${from} paid ${to} ${cents} cents`])
  },
})

export const handlers = { transferred }

export const queues = [process.env.BANK_EVENTS_QUEUE ?? 'bank.events']
