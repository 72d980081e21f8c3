import { z } from 'zod'
import { lockHandlers } from '../../handlers/locks/index.js'
import { requireTicket, ticketHandlers } from '../../handlers/tickets/index.js'
import { handler, Refusal } from '../../src/index.js'

export const APP = 'test/replay/bank-app.ts'
export const TABLE = 'CREATE TABLE accounts (name text PRIMARY KEY, cents int NOT NULL, history int[] NOT NULL)'

const input = z.strictObject({ account: z.string(), cents: z.int() })

async function run({ account, cents }, { db }) {
  const [row] = await db.query(
    `INSERT INTO accounts VALUES ($1, $2, ARRAY[$2::int]) ON CONFLICT (name)
     DO UPDATE SET cents = accounts.cents + $2, history = accounts.history || $2::int RETURNING cents`,
    [account, cents],
  )
  if (row.cents < 0) throw new Refusal('no-funds', 'Not enough money')
  return { balance: row.cents }
}

export const handlers = {
  book: handler({ input, run, orderingKey: ({ account }) => account }),
  guarded: handler({ input, run, rights: ['r_book'], steps: [requireTicket('book')] }),
  ...lockHandlers(),
  ...ticketHandlers(),
}
