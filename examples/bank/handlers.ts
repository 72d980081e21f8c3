import { handler, Refusal } from 'reprise-mq'
import { requireTicket, ticketHandlers } from 'reprise-mq/tickets'
import { In } from 'typeorm'
import { z } from 'zod'
import { Account } from './schema.js'

const name = z.string().regex(/^[\w.-]{1,64}$/)
const amount = z.int().positive().max(1_000_000_000)

const unknownAccount = (id: string) => new Refusal('unknown-account', `No account ${id}`, { status: 404 })
const notYours = (id: string) => new Refusal('not-yours', `The account ${id} is another user's`, { status: 403 })

const open = handler({
  input: z.strictObject({ account: name }),
  async run({ account }, { db, request }) {
    const opened = await db.query<unknown[]>(
      'INSERT INTO accounts (id, owner, cents) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING RETURNING id',
      [account, request.user],
    )
    if (opened.length === 0) throw new Refusal('account-exists', `The account ${account} already exists`)
    return { account }
  },
})

const deposit = handler({
  input: z.strictObject({ account: name, cents: amount }),
  shareTransaction: true,
  async run({ account, cents }, { db }) {
    const { affected } = await db.increment(Account, { id: account }, 'cents', cents)
    if (!affected) throw unknownAccount(account)
    return { deposited: cents }
  },
})

const transfer = handler({
  input: z.strictObject({ from: name, to: name, cents: amount }),
  steps: [requireTicket('transfer')],
  async run({ from, to, cents }, { db, request, publish }) {
    // Locked in one order, so that opposite transfers wait for each other and need no retry.
    const accounts = await db.find(Account, {
      where: { id: In([from, to]) },
      order: { id: 'ASC' },
      lock: { mode: 'pessimistic_write' },
    })
    const source = accounts.find(({ id }) => id === from)
    if (!source) throw unknownAccount(from)
    if (source.owner !== request.user) throw notYours(from)
    if (!accounts.some(({ id }) => id === to)) throw unknownAccount(to)
    if (source.cents < cents) throw new Refusal('insufficient-funds', `${from} has only ${source.cents} cents`)

    await db.decrement(Account, { id: from }, 'cents', cents)
    await db.increment(Account, { id: to }, 'cents', cents)
    const queue = process.env.BANK_EVENTS_QUEUE ?? 'bank.events'
    publish('', queue, { request: request.id, from, to, cents }, { type: 'transferred' })
    return { transferred: cents }
  },
})

const balance = handler({
  input: z.strictObject({ account: name }),
  readOnly: true,
  async run({ account }, { db, request }) {
    const found = await db.findOneBy(Account, { id: account })
    if (!found) throw unknownAccount(account)
    if (found.owner !== request.user) throw notYours(account)
    return { cents: found.cents }
  },
})

export const handlers = { ...ticketHandlers(), open, deposit, transfer, balance }
