// The app that a release served when its sample was made, and that the tests serve now. It keeps to 0.1.0's API.
import { handler, Refusal } from 'reprise-mq'
import { lockHandlers } from 'reprise-mq/locks'
import { requireTicket, ticketHandlers } from 'reprise-mq/tickets'
import { z } from 'zod'

/** A row for each committed run. Nothing in it is drawn, so a journal must bring back the same rows. */
export const ENTRIES = 'CREATE TABLE entries (request text, operation text, user_id bigint, note text, details text)'

/** The id of each request that has reached a handler in this process, in order. */
export const runs: string[] = []

const input = z.object({
  note: z.string(),
  memo: z.string().nullish(),
  prices: z.array(z.number()).optional(),
  lines: z.object({ line: z.array(z.object({ sku: z.string(), count: z.int() })) }).optional(),
  /** Publishes to the queue, or the exchange, that has this after the name of the request queue. */
  toQueue: z.string().optional(),
  toExchange: z.string().optional(),
  /** Has an effect only while TROUBLE is set, so the same request succeeds later. */
  trouble: z.enum(['refuse', 'throw', 'crash', 'hang']).optional(),
})

const TROUBLES = {
  refuse: () => Promise.reject(new Refusal('no-thanks', 'Děkuji, ne')),
  throw: () => Promise.reject(new Error('Out of order')),
  crash: () => process.exit(1),
  hang: () => new Promise(() => {}),
}

async function run({ note, memo, prices, lines, toQueue, toExchange, trouble }, { db, request, publish, setHeader }) {
  runs.push(request.id)
  // 0.1.0 gave a handler '' for xsi:nil="True", and later versions give null.
  const details = { memo: memo || null, prices, lines }
  const row = [request.id, request.operation, request.user, note, JSON.stringify(details)]
  await db.query('INSERT INTO entries VALUES ($1, $2, $3, $4, $5)', row)
  if (trouble && process.env.TROUBLE) await TROUBLES[trouble]()
  const target = `${process.env.REPRISE_QUEUE}.${toQueue ?? toExchange}`
  if (toQueue) {
    publish('', target, { note }, { type: 'noted', headers: { text: 'ž', number: 2, flag: true } })
    publish('', target, Buffer.from([0, 0xff, 0x5c, 0x27]), { type: 'bytes' })
  }
  if (toExchange) publish(target, 'noted', { note })
  if (note === 'headers') for (const [name, value] of Object.entries({ a: 'ž', b: 2, c: false })) setHeader(name, value)
  return { note, user: request.user, ...details }
}

export const handlers = {
  ...lockHandlers(),
  ...ticketHandlers({ remembered: 2 }),
  record: handler({ input, run }),
  ordered: handler({ input, run, orderingKey: () => 'all' }),
  guarded: handler({ input, run, steps: [requireTicket('form', { remembered: 2 })] }),
}
