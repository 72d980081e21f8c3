import type { Job } from '../engine/job.js'
import { failed, type Outcome } from '../engine/outcome.js'
import { FIRST_AUTOMATIC_USER } from '../protocol/users.js'
import { Failure, Refusal } from './failure.js'
import type { Facts } from './look-up.js'

/** The answer to a sender that may not act for others. It is not stored, and tells nothing of what is. */
export function checkDelegation(job: Job, facts: Facts): Outcome | undefined {
  const { sender, recordedAt } = job.request
  if (!job.delegated || recordedAt || facts.hasRight(sender, 'r_delegate')) return undefined
  return failed(job, new Failure(403, 'forbidden', 'Acting on behalf of a user needs the right r_delegate.'))
}

/** The refusal of a user who lacks the operation's rights. */
export function checkRights({ operation, request, delegated }: Job, facts: Facts): Refusal | undefined {
  const forbidden = (message: string): Refusal => new Refusal('forbidden', message, { status: 403 })
  if (delegated && request.user >= FIRST_AUTOMATIC_USER) {
    return forbidden(`A gateway may act only for users with numbers below ${FIRST_AUTOMATIC_USER}.`)
  }
  const rights = operation?.definition.rights
  if (!rights || request.recordedAt || rights.some((right) => facts.hasRight(request.user, right))) return undefined
  return forbidden(`The operation ${request.operation} needs the right ${rights.join(' or ')}.`)
}
