import { EventEmitter } from 'node:events'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect } from 'chai'
import * as fc from 'fast-check'
import { internal } from '../../src/core/failure.js'
import { Engine } from '../../src/engine/engine.js'
import { Overflow } from '../../src/engine/overflow.js'

const SLOTS = 4
const operation = (name, form, concurrency = Infinity) =>
  ({ name, form, concurrency, holdKey: true, definition: { orderingKey() {} } }) as any
const OPERATIONS = [
  operation('own', 'own'),
  operation('shared', 'shared'),
  operation('set', 'set'),
  operation('two', 'own', 2),
]
/** Each operation has a queue for the usual entries, and one for those that have met a lock. */
const QUEUES = OPERATIONS.length * 2

const step = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      arrive: fc.constantFrom(...OPERATIONS),
      key: fc.constantFrom('a', 'b', 'c', undefined, undefined),
      copy: fc.constantFrom(false, false, false, true),
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({ end: fc.constantFrom('commit', 'split', 'contend', 'hand back', 'fail'), pick: fc.nat() }),
  },
  { weight: 1, arbitrary: fc.record({ withdraw: fc.nat() }) },
  { weight: 1, arbitrary: fc.constantFrom({ overflow: true }, { write: true }, { write: true }) },
)

/** The real engine, with a model in place of the chain and of the deferred table. */
class Model {
  /** In the order of their arrival. */
  requests: any[] = []
  running: any[] = []
  /** The requests that have left unfinished, in the order of leaving, and those that are not in the table yet. */
  deferred: any[] = []
  unwritten: any[] = []
  /** How many groups have started while each operation had a ready entry and no connection. */
  passedOver = new Map()
  violations: unknown[] = []
  engine

  constructor() {
    const database = Object.assign(new EventEmitter(), { slots: SLOTS })
    const operations = new Map(OPERATIONS.map((each) => [each.name, each]))
    const logger = { debug() {}, info() {}, error() {} }
    this.engine = new Engine({ database, operations, logger, events: new EventEmitter() } as any, {
      run: (group, act) => new Promise((done) => this.start(Object.assign(group, { act, done }))),
    })
  }

  get unsettled() {
    return this.requests.filter(({ outcomes }) => outcomes.length === 0)
  }

  arrive(operation, orderingKey, original?) {
    const number = this.requests.length
    const replyKey = original?.replyKey ?? `${number}`
    const request = {
      number,
      replyKey,
      operation,
      orderingKey,
      info: {},
      bytes: 1,
      oneWay: true,
      brokerQueue: 'q',
      outcomes: [] as any[],
    }
    this.requests.push(request)
    const provisional = { ...request, replyKey: undefined, orderingKey: undefined }
    void this.engine.process(provisional, { consumer: this }, { request }).then(({ outcome, releaseKey }) => {
      request.outcomes.push(outcome)
      const isUnfinished = outcome !== 'overflow' && outcome.status !== 200
      const later = this.unsettled.filter((each) => each.number > number && each.orderingKey === orderingKey)
      if (orderingKey && isUnfinished) for (const each of later) each.mustNotRun = true
      if (!releaseKey) return
      this.unwritten.push(Object.assign(request, { releaseKey }))
      this.deferred.push(request)
    })
  }

  start(group) {
    for (const entry of group.entries) entry.started = true
    this.running.push(group)
    // Once the promises of what was settled in this tick have been heard.
    queueMicrotask(() => {
      try {
        this.check(group)
      } catch (error) {
        this.violations.push(error)
      }
    })
  }

  check({ entries, queue }) {
    const count = (operation) => this.running.filter((each) => each.queue.operation === operation).length
    expect(this.running.length).to.be.at.most(SLOTS)
    expect(this.running.filter(({ mayWaitForLocks }) => mayWaitForLocks).length).to.be.at.most(SLOTS / 2)
    expect(count(queue.operation)).to.be.at.most(Math.min(queue.operation.concurrency, SLOTS - 1))
    const requests = entries.map(({ request }) => request)
    for (const [index, request] of requests.entries()) {
      expect(request.operation).to.equal(queue.operation)
      expect(entries.length).to.be.at.most(entries[index].history.groupLimit)
      const sameKey = (some) => some.filter(({ orderingKey }) => orderingKey && orderingKey === request.orderingKey)
      const earlier = sameKey(this.unsettled).filter(({ number }) => number < request.number)
      expect(sameKey(requests.slice(0, index)), 'the earlier ones of its key').to.have.ordered.members(earlier)
      expect(sameKey(this.unwritten), 'unwritten ones of its key').to.eql([])
      expect(request.mustNotRun, 'behind one that has left unfinished').to.not.equal(true)
      request.ran = true
    }
    const keys = this.running.flatMap((each) => each.entries.map(({ request }) => request.replyKey))
    expect(new Set(keys).size, 'copies side by side').to.equal(keys.length)
    for (const each of OPERATIONS) {
      // One that has no key, is no copy and has never run is ready from its arrival on.
      const isReady = ({ operation, orderingKey, replyKey, number, ran }) =>
        operation === each && !orderingKey && replyKey === `${number}` && !ran
      const starves = count(each) === 0 && this.unsettled.some(isReady)
      this.passedOver.set(each, starves ? (this.passedOver.get(each) ?? 0) + 1 : 0)
      expect(this.passedOver.get(each), `turns that passed ${each.name} over`).to.be.below(QUEUES)
    }
  }

  end(index, how) {
    const [{ entries, act, done }] = this.running.splice(index, 1)
    if (how === 'split') for (const entry of entries) entry.history.groupLimit = Math.ceil(entries.length / 2)
    if (how === 'contend') entries[0].history.contended = true
    for (const [place, entry] of entries.entries()) {
      entry.started = false
      if (how === 'commit' || (how === 'hand back' && place === 0))
        act(entry, { kind: 'answered', outcome: { status: 200, processedAt: 'now' } })
      else if (how === 'fail' && place === 0)
        act(entry, { kind: 'answered', outcome: { status: 500, failure: internal('No') } })
      else act(entry, { kind: 'run-again', delayMs: 0 })
    }
    done()
  }

  async take({ arrive, key, copy, end, pick, withdraw, overflow, write }: any) {
    const last = this.requests.at(-1)
    if (arrive && copy && last) this.arrive(last.operation, last.orderingKey, last)
    else if (arrive) this.arrive(arrive, key)
    else if (end && this.running.length > 0) this.end(pick % this.running.length, end)
    else if (overflow) this.engine.overflow(this)
    else if (write) for (const { releaseKey } of this.unwritten.splice(0)) releaseKey()
    else if (withdraw !== undefined) {
      const chosen = this.unsettled[withdraw % this.unsettled.length]
      this.engine.withdraw((_, request) => request === chosen)
    }
    await nextTurn()
  }
}

describe('the scheduler', () => {
  // When an entry overflows is a matter of time. Here any does that is asked.
  const { shouldLeave } = Overflow.prototype
  before(() => void Object.assign(Overflow.prototype, { shouldLeave: () => true }))
  after(() => void Object.assign(Overflow.prototype, { shouldLeave }))

  it('starves no operation, keeps the order of each key, and settles each request once', async () => {
    const seen = new Set()
    const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 150, size: 'max' }), async (steps) => {
      const model = new Model()
      for (const each of steps) await model.take(each)
      while (model.running.length + model.unwritten.length > 0) {
        await model.take(model.running.length > 0 ? { end: 'commit', pick: 0 } : { write: true })
      }
      if (model.violations.length > 0) throw model.violations[0]
      expect(model.requests.map(({ outcomes }) => outcomes.length)).to.eql(model.requests.map(() => 1))
      for (const key of 'abc') {
        const numbers = model.deferred.filter(({ orderingKey }) => orderingKey === key).map(({ number }) => number)
        expect(numbers, 'the order of leaving').to.eql(numbers.toSorted((a, b) => a - b))
      }
      for (const { outcomes } of model.requests) seen.add(outcomes[0].status ?? outcomes[0])
    })
    await fc.assert(property, { seed: 7, numRuns: 200 })
    expect([...seen]).to.have.members([200, 500, 'withdrawn', 'overflow', 'behind-key'])
  })
})
