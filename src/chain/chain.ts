import type { Group } from '../engine/group.js'
import type { Job } from '../engine/job.js'
import type { Outcome } from '../engine/outcome.js'
import type { Runtime } from '../engine/runtime.js'
import { checkAvailability } from './availability.js'
import { lookUp } from './look-up.js'
import { checkHorizon, checkResend } from './resend-check.js'
import { checkDelegation, checkRights } from './rights.js'
import { Run } from './run.js'
import { runHandler } from './run-handler.js'
import { saveAndCommit } from './save-replies.js'

/** The whole chain, for one group in one transaction. Returns when its replies were stored, if any were. */
export async function runChain(group: Group, runtime: Runtime): Promise<string | undefined> {
  const facts = await lookUp(group, runtime)

  const answered: [Job, Outcome][] = []
  const runs: Run[] = []
  for (const job of group.jobs) {
    const outcome =
      checkDelegation(job, facts) ??
      checkResend(job, facts) ??
      checkHorizon(job, facts, runtime.horizonMs) ??
      checkAvailability(job, facts)
    if (outcome) answered.push([job, outcome])
    else runs.push(new Run(job, runtime, job.fault ?? checkRights(job, facts)))
  }
  group.proceed(answered, runs)

  return finishChain(group, runtime)
}

/** The chain from the checks on. Requests that each have a transaction of their own come here one by one. */
export async function finishChain(group: Group, runtime: Runtime): Promise<string | undefined> {
  await runHandler(group, runtime)

  return saveAndCommit(group, runtime)
}
