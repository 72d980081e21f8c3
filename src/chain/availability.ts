import type { Job } from '../engine/job.js'
import { failed, type Outcome } from '../engine/outcome.js'
import { parked, Paused } from './failure.js'
import type { Facts } from './look-up.js'

/** The answer to a request that may not run now: it is parked, or its operation is paused. */
export function checkAvailability(job: Job, facts: Facts): Outcome | undefined {
  const { id, login, user, operation } = job.request
  const actedFor = job.delegated ? user : null
  if (facts.parked.some((each) => each[0] === id && each[1] === login && each[2] === actedFor)) {
    return failed(job, parked())
  }
  // A new one-way request goes behind those that waited out the pause.
  if (facts.pause === 'paused' || (facts.pause === 'backlog' && job.oneWay && !job.resumed)) {
    return failed(job, new Paused(operation))
  }
  return undefined
}
