// The built package, through its public API and with its default settings.
import { createDataSource, handler, migrate, Refusal, serve, type Worker } from 'reprise-mq'
import { lockHandlers } from 'reprise-mq/locks'
import { ticketHandlers } from 'reprise-mq/tickets'
import { z } from 'zod'
import { expose, now, type WorkerCommands } from './expose.js'
import { Account, transfer } from './transfer.js'

const handlers = {
  ...lockHandlers(),
  ...ticketHandlers(),
  transfer: handler({
    input: z.object({ from: z.int(), to: z.int(), cents: z.int() }),
    shareTransaction: process.env.BENCH_SHARE_TRANSACTION === 'true',
    run: (input, { db }) => transfer(db, input),
  }),
  /** For large bodies: everything is decoded and validated. */
  order: handler({
    input: z.object({ item: z.array(z.object({ sku: z.string(), count: z.int() })) }),
    runMany: (requests) => requests.map(({ input }) => ({ items: input.item.length })),
  }),
  /** A set-based insert, which publishes or fails when it is asked to. */
  note: handler({
    input: z.object({ n: z.int(), tell: z.string().optional(), end: z.enum(['refusal', 'throw']).optional() }),
    async runMany(requests, { sql }) {
      const wanted = requests.filter(({ input }) => input.end !== 'refusal').map(({ input }) => input.n)
      await sql('INSERT INTO notes SELECT unnest($1::int[])', [wanted])
      return requests.map(({ input: { n, tell, end }, publish }) => {
        if (end === 'throw') throw new Error('Asked to fail')
        if (tell) publish('', tell, { n })
        return end ? new Refusal('refused', 'Asked to refuse') : { n }
      })
    },
  }),
}

const dataSource = createDataSource({ entities: [Account] })
await migrate(dataSource)
let worker: Worker
let scraper: NodeJS.Timeout | undefined

async function scrape(): Promise<void> {
  const response = await fetch(`http://127.0.0.1:${worker.httpPort}/metrics`)
  if (!(await response.text()).includes('reprise_')) throw new Error(`/metrics answered ${response.status}`)
}

expose<WorkerCommands>({
  async start({ queue, queueType }) {
    worker = await serve({ dataSource, handlers, queues: [queue], queueType })
    if (worker.httpPort) scraper = setInterval(() => void scrape(), 1000)
    return now()
  },
  async stop() {
    clearInterval(scraper)
    if (worker.httpPort) await scrape()
    await worker.stop()
  },
})
