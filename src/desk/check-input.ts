import type { StandardSchemaV1 } from '@standard-schema/spec'
import { asFailure, badRequest, internal } from '../chain/failure.js'
import type { Job } from '../engine/job.js'

const ISSUES_SHOWN = 5
const LONGEST_ISSUE = 300

/** Gives a job its input and ordering key, or else a fault. It returns a promise only for an asynchronous schema. */
export function checkInput(job: Job, value: unknown): Promise<void> | undefined {
  const { definition, timeoutMs } = job.operation!
  const fail = (error: unknown): void => void (job.fault ??= asFailure(error))
  try {
    const result = definition.input ? job.codec.validate(value, definition.input) : { value }
    if (!(result instanceof Promise)) return void accept(job, result)
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        job.fault = internal(new Error('The input schema timed out'))
        resolve()
      }, timeoutMs)
      void result
        .then((settled) => job.fault ?? accept(job, settled))
        .catch(fail)
        .finally(() => resolve(clearTimeout(timer)))
    })
  } catch (error) {
    return void fail(error)
  }
}

function accept(job: Job, result: StandardSchemaV1.Result<unknown>): void {
  if (result.issues) throw badRequest(describeIssues(result.issues))
  job.input = result.value
  job.orderingKey = job.operation!.definition.orderingKey?.(result.value)?.toString()
}

function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  const shown = issues.slice(0, ISSUES_SHOWN).map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.')
    return (place ? `${place}: ${message}` : message).slice(0, LONGEST_ISSUE)
  })
  const more = issues.length - shown.length
  return `Invalid input. ${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}`
}
