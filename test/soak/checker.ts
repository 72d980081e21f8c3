// Judges a run by its history alone. It uses none of Reprise's code.
import { isDeepStrictEqual } from 'node:util'
import type { Call, History } from './history.js'

/** Yields a sentence for each violation. */
type Check = (history: History) => Iterable<string>

/** The database rounds times to milliseconds, and its clock is not the callers' monotonic one. */
const CLOCK_SLACK_MS = 20
const GROWTH_MB = { heapMb: 10, residentMb: 100 }

const succeeded = ({ replies }: Call): boolean => replies[0]?.status === 200
const fields = ({ replies }: Call) => JSON.parse(replies[0]!.body)
const total = (amounts: number[]): number => amounts.reduce((sum, amount) => sum + amount, 0)

function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (groups.has(key)) groups.get(key)!.push(item)
    else groups.set(key, [item])
  }
  return groups
}

function* answered(history: History) {
  if (history.calls.size === 0) yield 'No request was sent'
  for (const { id, oneWay, replies } of history.calls.values()) {
    if (!oneWay && replies.length === 0) yield `${id} has no reply`
    const unstored = replies.find(({ headers }) => !headers['processed-at'])
    if (unstored) yield `${id} ended in a reply that is not stored: ${unstored.body}`
  }
  for (const { id, reason } of history.all('gave-up')) yield `The caller of ${id} gave up: ${reason}`
  for (const { id, cause } of history.all('parked')) yield `${id} is parked: ${cause}`
}

function* effectsOnce(history: History) {
  const marks = groupBy(history.all('mark'), ({ id }) => id)
  for (const { id } of history.to('mark')) {
    const count = marks.get(id)?.length ?? 0
    if (count !== 1) yield `${id} took effect ${count} times`
    marks.delete(id)
  }
  for (const id of marks.keys()) yield `${id} took effect, but was never sent`

  const due = new Map<string, number>()
  const credit = (account: string, cents: number) => due.set(account, (due.get(account) ?? 0) + cents)
  for (const { operation, input } of history.to('deposit', 'transfer').filter(succeeded)) {
    credit(input.account ?? input.to, input.cents)
    if (operation === 'transfer') credit(input.from, -input.cents)
  }
  for (const { id, cents } of history.all('account')) {
    if (cents !== (due.get(id) ?? 0)) yield `${id} has ${cents} cents, but its replies add up to ${due.get(id)}`
  }
}

function* equalReplies(history: History) {
  for (const { id, replies } of history.calls.values()) {
    if (replies.length < 2) continue
    const [first, ...later] = replies.map(({ status, body, headers }) => [
      status,
      body,
      { ...headers, replayed: undefined },
    ])
    const other = later.find((reply) => !isDeepStrictEqual(reply, first))
    if (other) yield `${id} got ${JSON.stringify(first)} and ${JSON.stringify(other)}`
    else if (replies.filter(({ headers }) => !headers.replayed).length > 1) yield `${id} was answered as new twice`
  }
}

function* moneyConserved(history: History) {
  const deposits = history.to('deposit').filter(succeeded)
  const paidIn = total(deposits.map(({ input }) => input.cents))
  const held = total(history.all('account').map(({ cents }) => cents))
  if (held !== paidIn) yield `The accounts hold ${held} cents, but ${paidIn} were deposited`
}

/** Each holder locks once. It surely holds its lock until it sends the unlock, or until the earliest expiry. */
function* oneHolder(history: History) {
  const calls = history.to('general-lock')
  const unlocks = new Map(calls.filter(({ input }) => input.lock === false).map((call) => [call.input.holder, call]))
  const grants = calls.filter((call) => call.input.lock === true && succeeded(call) && fields(call).status === 'ok')
  const fenceOf = ({ replies }: Call): number => Number(replies[0]!.headers.fence)

  for (const [lock, all] of groupBy(grants, ({ input }) => String(input.id))) {
    let before = { holder: '', fence: 0, until: -Infinity }
    for (const grant of all.sort((a, b) => fenceOf(a) - fenceOf(b))) {
      const { holder, timeout } = grant.input
      if (!(fenceOf(grant) > before.fence)) yield `${holder} got lock ${lock} without a new fence`
      if (grant.replies[0]!.at < before.until) yield `${holder} got lock ${lock} before ${before.holder} had let it go`
      const unlock = unlocks.get(holder)
      if (!timeout && unlock && succeeded(unlock) && fields(unlock).descr) yield `${holder} had lost lock ${lock}`
      const until = timeout ? grant.at + timeout * 1000 - CLOCK_SLACK_MS : (unlock?.at ?? Infinity)
      before = { holder, fence: fenceOf(grant), until }
    }
  }
  for (const { lock, holder } of history.all('held')) yield `${holder} still has lock ${lock}`
}

function* ticketsOnce(history: History) {
  for (const [ticket, issues] of groupBy(history.to('ticket-issue').filter(succeeded), (call) => fields(call).ticket)) {
    if (issues.length > 1) yield `Ticket ${ticket} was issued ${issues.length} times`
  }
  const uses = groupBy(history.to('ticket-use', 'transfer'), (call) => call.ticket ?? call.input.ticket)
  for (const [ticket, calls] of uses) {
    const spent = calls.filter(succeeded).length
    if (spent > 1) yield `Ticket ${ticket} was spent ${spent} times`
    const turnedAway = calls.every(({ replies }) => replies[0]?.body.includes('"code":"ticket-'))
    if (turnedAway) yield `Ticket ${ticket} was issued, but let nobody in`
  }
}

function* outboxDelivered(history: History) {
  const messages = groupBy(history.all('message'), ({ request }) => request)
  for (const { id } of history.to('transfer').filter(succeeded)) {
    const ids = new Set(messages.get(id)?.map(({ messageId }) => messageId))
    if (ids.size !== 1) yield `${id} has ${ids.size} different messages`
    messages.delete(id)
  }
  for (const id of messages.keys()) yield `${id} has a message, but did not succeed`
}

/** The medians of the second and the last quarter of the run. The first is left to warming up. */
export function memoryQuarters(history: History, figure: keyof typeof GROWTH_MB): (number | undefined)[] {
  const sizes = history.all('memory').map((sample) => sample[figure])
  return [1, 3].map((n) => {
    const quarter = sizes.slice((sizes.length * n) / 4, (sizes.length * (n + 1)) / 4)
    return quarter.sort((a, b) => a - b)[quarter.length >> 1]
  })
}

function* memoryFlat(history: History) {
  for (const figure of ['heapMb', 'residentMb'] as const) {
    const [early, late] = memoryQuarters(history, figure)
    if (early === undefined || late === undefined) yield `There are too few samples of ${figure}`
    else if (late > early + GROWTH_MB[figure]) yield `${figure} grew from ${early} to ${late}`
  }
}

const checks = {
  'every request answered': answered,
  'each effect once': effectsOnce,
  'equal replies for equal ids': equalReplies,
  'money conserved': moneyConserved,
  'never two holders of a lock': oneHolder,
  'no ticket spent twice': ticketsOnce,
  'every outbox message delivered': outboxDelivered,
  'memory flat': memoryFlat,
  'workers end only when told to': (history) => history.all('exit').map(({ how }) => how),
} satisfies Record<string, Check>

export type Property = keyof typeof checks

/** The violations of each property. */
export const check = (history: History) =>
  Object.fromEntries(Object.entries(checks).map(([name, run]) => [name, [...run(history)]])) as Record<
    Property,
    string[]
  >
