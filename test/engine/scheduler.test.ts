import { expect } from 'chai'
import fc from 'fast-check'
import { Job } from '../../src/engine/job.js'
import { Scheduler } from '../../src/engine/scheduler.js'

const operations = ['own', 'shared', 'set'].map((form) => ({ form }))
const SLOTS = 4

function jobOf(number, operation, orderingKey) {
  return Object.assign(new Job({} as any, {} as any, number), { operation, orderingKey })
}

const event = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({ arrive: fc.constantFrom(...operations), key: fc.constantFrom('a', 'b', 'c', undefined) }),
  },
  fc.record({ end: fc.constantFrom('commit', 'split', 'contend', 'hand back'), pick: fc.nat() }),
  fc.record({ withdraw: fc.nat() }),
)

describe('the scheduler', () => {
  it('runs every job, and never one ahead of or beside an earlier one of its ordering key', () => {
    const property = fc.property(fc.array(fc.tuple(event, fc.boolean()), { size: 'large' }), (events: any) => {
      const scheduler = new Scheduler(SLOTS)
      const unsettled: Job[] = []
      const running: any[] = []
      const settle = (job) => {
        job.state = 'settled'
        scheduler.remove(job)
        unsettled.splice(unsettled.indexOf(job), 1)
      }
      const dispatch = () => {
        for (let turn; (turn = scheduler.next()); running.push(turn)) {
          expect(new Set(turn.jobs.map((job) => job.operation)).size).to.equal(1)
          for (const [index, job] of turn.jobs.entries()) {
            expect(turn.jobs.length).to.be.at.most(job.limit)
            const sameKey = (jobs) => jobs.filter((other) => job.orderingKey && other.orderingKey === job.orderingKey)
            const earlier = sameKey(unsettled.slice(0, unsettled.indexOf(job)))
            expect(sameKey(turn.jobs.slice(0, index))).to.have.ordered.members(earlier)
          }
        }
        expect(running.length).to.be.at.most(SLOTS)
        expect(running.filter((turn) => turn.patient).length).to.be.at.most(SLOTS / 2)
      }
      const end = (turn, how) => {
        const back = how === 'commit' ? [] : how === 'hand back' ? turn.jobs.slice(1) : turn.jobs
        if (how === 'split') for (const job of back) job.limit = Math.ceil(back.length / 2)
        if (how === 'contend') back[0].contended = true
        scheduler.putBack(back)
        for (const job of turn.jobs) if (!back.includes(job)) settle(job)
        scheduler.finish(turn)
      }
      for (const [number, [step, thenDispatch]] of events.entries()) {
        const waiting = unsettled.filter((job) => job.state === 'waiting')
        if (step.arrive) scheduler.add(unsettled[unsettled.push(jobOf(number, step.arrive, step.key)) - 1])
        else if (step.end && running.length > 0) end(running.splice(step.pick % running.length, 1)[0], step.end)
        else if ('withdraw' in step && waiting.length > 0) settle(waiting[step.withdraw % waiting.length])
        if (thenDispatch) dispatch()
      }
      for (dispatch(); running.length > 0; dispatch()) end(running.shift(), 'commit')
      expect(unsettled).to.be.empty
    })
    fc.assert(property, { seed: 7, numRuns: 150 })
  })
})
