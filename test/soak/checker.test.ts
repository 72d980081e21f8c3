import { expect } from 'chai'
import { check, type Property } from './checker.js'
import { History } from './history.js'

const stored = { 'processed-at': '2027-01-01T00:00:00.000Z' }
const refusal = (code) => ({ error: { code } })

const reply = (id, at, fields, { status = 200, ...headers }: any = {}) => ({
  kind: 'reply',
  at,
  id,
  status,
  body: JSON.stringify(fields),
  headers: { ...stored, ...headers },
})

/** A request at this time, and its reply 10 ms later. */
const call = (id, at, operation, { header: ticket, ...input }: any, fields, headers?) => [
  { kind: 'request', at, id, operation, input, ticket },
  reply(id, at + 10, fields, headers),
]

const lock = (holder, at, fence, timeout = 0) =>
  call(`lock-${holder}`, at, 'general-lock', { id: 7, holder, lock: true, timeout }, { status: 'ok' }, { fence })
const unlock = (holder, at) =>
  call(`unlock-${holder}`, at, 'general-lock', { id: 7, holder, lock: false }, { status: 'ok' })
const transfer = { from: 'a', to: 'b', cents: 30, header: 't1' }

/** A little of everything, with nothing wrong. */
const sound = (): any[] => [
  ...call('deposit', 0, 'deposit', { account: 'a', cents: 100 }, { deposited: 100 }),
  reply('deposit', 50, { deposited: 100 }, { replayed: true }),
  ...call('issue', 0, 'ticket-issue', {}, { ticket: 't1' }),
  ...call('transfer', 20, 'transfer', transfer, { transferred: 30 }),
  ...call('transfer-again', 20, 'transfer', transfer, refusal('ticket-used'), { status: 409 }),
  ...call('use', 20, 'ticket-use', { ticket: 't2' }, { status: 'ok' }),
  ...call('mark', 0, 'mark', {}, {}),
  { kind: 'request', at: 0, id: 'one-way', operation: 'mark', input: {}, oneWay: true },
  ...lock('h1', 0, '1'),
  ...call('denied', 20, 'general-lock', { id: 7, holder: 'h0', lock: true }, { status: 'fail' }),
  ...unlock('h1', 100),
  ...lock('h2', 95, '2', 0.2),
  ...lock('h3', 300, '3'),
  ...unlock('h3', 400),
  ...[20, 40, 41, 40].map((heapMb, at) => ({ kind: 'memory', at, heapMb, residentMb: 150 })),
  { kind: 'mark', id: 'mark' },
  { kind: 'mark', id: 'one-way' },
  { kind: 'account', id: 'a', cents: 70 },
  { kind: 'account', id: 'b', cents: 30 },
  // At least once: the same message may come twice.
  { kind: 'message', messageId: 'm1', request: 'transfer' },
  { kind: 'message', messageId: 'm1', request: 'transfer' },
]

const matches = (entry, like) => Object.entries(like).every(([name, value]) => entry[name] === value)
const adding =
  (...more) =>
  (entries) => [...entries, ...more.flat()]
const without = (like) => (entries) => entries.filter((entry) => !matches(entry, like))
const changing = (like, change) => (entries) =>
  entries.map((entry) => (matches(entry, like) ? { ...entry, ...change } : entry))

function violations(entries) {
  const history = new History()
  for (const entry of entries) history.add(entry)
  return check(history)
}

const harms: Record<Property, [harm: (entries) => any[], says: string][]> = {
  'every request answered': [
    [() => [], 'No request was sent'],
    [without({ kind: 'reply', id: 'mark' }), 'mark has no reply'],
    [changing({ kind: 'reply', id: 'mark' }, { status: 422, headers: {} }), 'not stored'],
    [adding({ kind: 'gave-up', id: 'deposit', reason: 'timed out' }), 'gave up'],
    [adding({ kind: 'parked', id: 'one-way', cause: 'crash' }), 'one-way is parked'],
  ],
  'each effect once': [
    [adding({ kind: 'mark', id: 'mark' }), 'mark took effect 2 times'],
    [without({ kind: 'mark', id: 'one-way' }), 'one-way took effect 0 times'],
    [adding({ kind: 'mark', id: 'stranger' }), 'never sent'],
    [
      (entries) => changing({ id: 'a' }, { cents: 40 })(changing({ id: 'b' }, { cents: 60 })(entries)),
      'b has 60 cents, but its replies add up to 30',
    ],
  ],
  'equal replies for equal ids': [
    [adding(reply('issue', 60, { ticket: 't9' }, { replayed: true })), 't9'],
    [adding(reply('mark', 60, {}, { replayed: true, status: 409 })), '409'],
    [adding(reply('lock-h1', 60, { status: 'ok' }, { replayed: true, fence: '9' })), '"fence":"9"'],
    [adding(reply('mark', 60, {})), 'answered as new twice'],
  ],
  'money conserved': [[changing({ id: 'b' }, { cents: 31 }), 'hold 101 cents, but 100 were deposited']],
  'never two holders of a lock': [
    [changing({ kind: 'request', id: 'unlock-h1' }, { at: 106 }), 'h2 got lock 7 before h1'],
    [changing({ kind: 'reply', id: 'lock-h3' }, { at: 200 }), 'h3 got lock 7 before h2'],
    [without({ id: 'unlock-h1' }), 'h2 got lock 7 before h1'],
    [adding(lock('h4', 500, '3')), 'without a new fence'],
    [changing({ kind: 'reply', id: 'unlock-h3' }, { body: '{"descr":"Zaznam neexistuje"}' }), 'h3 had lost lock 7'],
    [adding({ kind: 'held', lock: '7', holder: 'h1' }), 'h1 still has lock 7'],
  ],
  'no ticket spent twice': [
    [changing({ kind: 'reply', id: 'transfer-again' }, { status: 200 }), 't1 was spent 2 times'],
    [adding(call('use-again', 30, 'ticket-use', { ticket: 't2' }, { status: 'ok' })), 't2 was spent 2 times'],
    [adding(call('issue-again', 30, 'ticket-issue', {}, { ticket: 't1' })), 't1 was issued 2 times'],
    [adding(call('lost', 30, 'ticket-use', { ticket: 't3' }, refusal('ticket-unknown'), { status: 403 })), 'nobody'],
  ],
  'every outbox message delivered': [
    [without({ kind: 'message' }), 'transfer has 0 different messages'],
    [adding({ kind: 'message', messageId: 'm2', request: 'transfer' }), 'transfer has 2 different messages'],
    [adding({ kind: 'message', messageId: 'm2', request: 'transfer-again' }), 'did not succeed'],
  ],
  'memory flat': [
    [changing({ kind: 'memory', at: 3 }, { heapMb: 51 }), 'heapMb grew from 40 to 51'],
    [changing({ kind: 'memory', at: 3 }, { residentMb: 251 }), 'residentMb grew from 150 to 251'],
    [without({ kind: 'memory' }), 'too few samples'],
  ],
  'workers end only when told to': [[adding({ kind: 'exit', how: 'ended with 1' }), 'ended with 1']],
}

describe("the soak's checker", () => {
  it('finds nothing in a sound history', () => {
    expect(violations(sound())).to.deep.equal(Object.fromEntries(Object.keys(harms).map((name) => [name, []])))
  })

  for (const [property, cases] of Object.entries(harms)) {
    it(`finds each way to break "${property}"`, () => {
      for (const [harm, says] of cases) expect(violations(harm(sound()))[property].join('\n')).to.include(says)
    })
  }
})
