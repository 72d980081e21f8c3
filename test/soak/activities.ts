import type { Callers } from './callers.js'
import type { Random } from './random.js'

/** The bank's customers, for whom the logins act. Each has one account. */
const CUSTOMERS = 100
/** Few enough that many a lock request meets another's lock. */
const LOCKS = 1500
const SCOPES = 8

/** One simulated user, who does one thing after another. */
export interface Actor {
  callers: Callers
  random: Random
  login: string
}

const ask = ({ callers, random, login }: Actor, operation: string, input: object, more?: object) =>
  callers.call(random, { login, operation, input, ...more })

const anyCustomer = ({ random }: Actor): number => 1 + random.below(CUSTOMERS)
const accountOf = (customer: number): string => `account-${customer}`

/** Now and then a form is submitted twice: two requests of different ids race for one ticket. */
const submit = ({ random }: Actor, send: () => Promise<unknown>) =>
  Promise.all(random.percent(20) ? [send(), send()] : [send()])

async function lock(actor: Actor): Promise<void> {
  const { random, callers } = actor
  const key = { id: random.below(LOCKS), holder: `h${callers.sent}` }
  // Some holders vanish, and their locks expire.
  const timeout = random.percent(5) ? 0.2 : 0
  const reply = await ask(actor, 'general-lock', { ...key, lock: true, timeout })
  if (random.percent(30)) await ask(actor, 'general-lock', { id: key.id })
  if (reply?.status === 'ok' && !timeout) await ask(actor, 'general-lock', { ...key, lock: false })
}

async function ticket(actor: Actor): Promise<void> {
  const scope = `form-${actor.random.below(SCOPES)}`
  const issued = await ask(actor, 'ticket-issue', { scope })
  if (issued) await submit(actor, () => ask(actor, 'ticket-use', { ticket: issued.ticket, scope }))
}

async function transfer(actor: Actor): Promise<void> {
  const onBehalfOf = anyCustomer(actor)
  const issued = await ask(actor, 'ticket-issue', { scope: 'transfer' }, { onBehalfOf })
  const input = { from: accountOf(onBehalfOf), to: accountOf(anyCustomer(actor)), cents: 1 + actor.random.below(900) }
  if (issued) await submit(actor, () => ask(actor, 'transfer', input, { onBehalfOf, ticket: issued.ticket }))
}

const deposit = (actor: Actor) =>
  ask(actor, 'deposit', { account: accountOf(anyCustomer(actor)), cents: 1 + actor.random.below(100) })

/** What actors do. Transfers and deposits run one at a time, so they are the few. */
export const activities: Record<string, { weight: number; run(actor: Actor): Promise<unknown> }> = {
  lock: { weight: 45, run: lock },
  ticket: { weight: 20, run: ticket },
  mark: { weight: 26, run: (actor) => ask(actor, 'mark', {}) },
  'one-way mark': { weight: 5, run: ({ callers, random, login }) => callers.tell(random, login, 'mark') },
  transfer: { weight: 2, run: transfer },
  deposit: { weight: 2, run: deposit },
}

/** Opens the accounts, with so little in each that some transfers will be refused. */
export async function openAccounts(actor: Actor): Promise<void> {
  const open = async (onBehalfOf: number) => {
    const account = accountOf(onBehalfOf)
    await ask(actor, 'open', { account }, { onBehalfOf })
    await ask(actor, 'deposit', { account, cents: 1000 })
  }
  await Promise.all(Array.from({ length: CUSTOMERS }, (_, n) => open(n + 1)))
}
