import type { StandardSchemaV1 } from '@standard-schema/spec'
import { asFailure, badRequest } from '../chain/failure.js'
import type { Job } from '../engine/job.js'

const ISSUES_SHOWN = 5
const LONGEST_ISSUE = 300

/** Gives a job its input and ordering key, or else a fault. It returns a promise only for an asynchronous schema. */
export function checkInput(job: Job, value: unknown): Promise<void> | undefined {
  const { input: schema } = job.operation!.definition
  try {
    const result = schema ? job.codec.validate(value, schema) : { value }
    if (result instanceof Promise) return acceptLater(job, result)
    accept(job, result)
  } catch (error) {
    job.fault = asFailure(error)
  }
  return undefined
}

async function acceptLater(job: Job, pending: Promise<StandardSchemaV1.Result<unknown>>): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error('The input schema timed out')), job.operation!.timeoutMs)
  })
  try {
    accept(job, await Promise.race([pending, timeout]))
  } catch (error) {
    job.fault = asFailure(error)
  } finally {
    clearTimeout(timer)
  }
}

function accept(job: Job, result: StandardSchemaV1.Result<unknown>): void {
  if (result.issues) throw badRequest(describeIssues(result.issues))
  job.input = result.value
  const key: unknown = job.operation!.definition.orderingKey?.(result.value)
  if (typeof key === 'string' || typeof key === 'number' || typeof key === 'bigint') job.orderingKey = String(key)
  else if (key != null)
    throw new TypeError('orderingKey must return text, a number or nothing, and cannot be asynchronous')
}

function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  const shown = issues.slice(0, ISSUES_SHOWN).map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.')
    return (place ? `${place}: ${message}` : message).slice(0, LONGEST_ISSUE)
  })
  const more = issues.length - shown.length
  return `Invalid input. ${shown.join('; ')}${more > 0 ? `; and ${more} more` : ''}`
}
