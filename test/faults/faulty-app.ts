import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { handler } from '../../src/core/handler.js'

const write = (sql, note) => sql('INSERT INTO ledger (note) VALUES ($1)', [note])

/** Writes its note, and then does something more. */
const noting = (more, options = {}) =>
  handler({
    ...options,
    timeoutMs: 180_000,
    async run({ note }: any, { sql }) {
      await write(sql, note)
      await more(sql)
      return {}
    },
  })

async function untilGo(sql) {
  console.log('in the handler')
  while ((await sql(`SELECT FROM ledger WHERE note = 'go'`)).length === 0) await sleep(100)
}

export const handlers = {
  compute: handler({
    timeoutMs: 40_000,
    async run({ note }: any, { sql }) {
      await sql('SELECT 1')
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 11_000)
      await write(sql, note)
    },
  }),
  late: handler({ run: (_, { publish }) => void setTimeout(() => publish('', 'q', {}), 50) }),
  note: noting(() => {}),
  wait: noting(untilGo),
  lock: noting(async (sql) => (await sql('UPDATE account SET cents = cents + 1'), untilGo(sql))),
  crash: noting(() => process.kill(process.pid, 'SIGKILL')),
  'crash-reading': noting(() => {}, { input: z.any().refine(() => process.kill(process.pid, 'SIGKILL')) }),
  freeze: noting(() => {
    for (;;);
  }),
  fast: handler({ runMany: (requests) => requests.map(() => ({})) }),
  memory: handler({ run: () => ({ peakBytes: process.resourceUsage().maxRSS * 1024 }) }),
}
