import { strictEqual } from 'node:assert'
import { randomUUID } from 'node:crypto'
import { sum } from '../measure/statistics.js'
import { element, response, seeded, times, type Workload, xmlRequest } from './workload.js'

/** Transfers between two of `accounts` rows. Without a number, no two transfers have a row in common. */
export const transfers =
  (accounts?: number): Workload =>
  async (count, drain, entrant) => {
    await entrant.empty()
    await entrant.sql('TRUNCATE accounts')
    await entrant.sql('INSERT INTO accounts SELECT generate_series(0, $1::int - 1)', [accounts ?? count * 2])
    const random = seeded()
    const inputs = times(count, (n) => {
      const from = accounts ? random(accounts) : n * 2
      return { from, to: accounts ? (from + 1 + random(accounts - 1)) % accounts : from + 1, cents: 1 + random(100) }
    })
    await drain(inputs.map((input) => xmlRequest('transfer', input, response('transfer', { moved: input.cents }))))
    const [books] = await entrant.sql('SELECT sum(cents) AS total, sum(cents::bigint * id) AS weighted FROM accounts')
    strictEqual(Number(books!.total), 0, 'Money must be conserved')
    const weighted = sum(inputs.map(({ from, to, cents }) => (to - from) * cents))
    strictEqual(Number(books!.weighted), weighted, 'Every transfer must take effect once')
  }

const FAILURES = {
  refusal: { input: { end: 'refusal' }, code: 'refused', status: 409 },
  throw: { input: { end: 'throw' }, code: 'internal', status: 500 },
  invalid: { input: { n: 'none' }, code: 'bad-request', status: 400 },
}

/** Requests for a set-based insert. Each may publish a message, or one in a hundred may fail. */
export const notes =
  ({ publish, failure }: { publish?: boolean; failure?: keyof typeof FAILURES } = {}): Workload =>
  async (count, drain, entrant) => {
    await entrant.empty()
    const tell = publish ? entrant.queues.sink : undefined
    const requests = times(count, (n) => {
      if (!failure || n % 100 !== 50) return xmlRequest('note', { n, tell }, response('note', { n }))
      const { input, code, status } = FAILURES[failure]
      return { ...xmlRequest('note', { n, ...input }, (body) => body.includes(`code="${code}"`)), status }
    })
    await drain(requests, { published: publish ? count : 0 })
    const [stored] = await entrant.sql('SELECT count(*) FROM notes')
    strictEqual(Number(stored!.count), requests.filter(({ status }) => !status).length, 'Rows written')
  }

/** Orders with as many items as fit in a body of this size. */
export const orders =
  (bytes: number, format: 'XML' | 'JSON'): Workload =>
  async (count, drain, entrant) => {
    await entrant.empty()
    const item = (n: number): Record<string, string | number> => ({ sku: `article-${1e6 + n}`, count: 1 + (n % 9) })
    const write = (length: number): string =>
      format === 'JSON'
        ? JSON.stringify({ item: times(length, item) })
        : `<request><order>${times(length, (n) => element('item', item(n))).join('')}</order></request>`
    const items = Math.floor((bytes - write(1).length) / (write(2).length - write(1).length)) + 1
    const body = write(items).padEnd(bytes)
    const shape =
      format === 'JSON'
        ? { type: 'order', expected: JSON.stringify({ items }) }
        : { expected: response('order', { items }) }
    await drain(times(count, () => ({ id: randomUUID(), body, ...shape })))
  }
