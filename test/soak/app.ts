// The bank example with the bundled locks, and one set-based operation whose every effect can be counted.
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { createDataSource, handler } from 'reprise-mq'
import { lockHandlers } from 'reprise-mq/locks'
import { handlers as bank } from '../../examples/bank/handlers.js'
import { schema } from '../../examples/bank/schema.js'

const mark = handler({
  async runMany(requests, { sql }) {
    // The table has no key, so a second run would show.
    await sql('INSERT INTO public.marks SELECT unnest($1::text[])', [requests.map(({ request }) => request.id!)])
    return requests.map(() => ({}))
  },
})

export const handlers = { ...bank, ...lockHandlers(), mark }
export const dataSource = createDataSource(schema)

if (process.env.SOAK_WEIGH_MS) {
  setFlagsFromString('--expose-gc')
  const collectGarbage = runInNewContext('gc')
  setInterval(() => {
    collectGarbage()
    // Buffers count in the resident size only: requests in hand keep socket buffers alive, so those follow the load.
    const { heapUsed, rss } = process.memoryUsage()
    console.log(`weight ${Math.round(heapUsed / 1e5) / 10} ${Math.round(rss / 1e6)}`)
  }, Number(process.env.SOAK_WEIGH_MS)).unref()
}
