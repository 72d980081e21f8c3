import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Validated } from '../codec.js'
import { describe } from '../describe.js'
import { excessFaults, mostFaults, tooManyFaults } from '../fault-limit.js'
import { convert } from './convert.js'
import { Reading } from './reading.js'

/**
 * Validates a value read from XML, which has no numbers or booleans, and no difference between one and a list of one.
 * The value gets the types that the schema states, and stays text for a schema that states none.
 */
export function validateXml<T>(decoded: unknown, schema: StandardSchemaV1<unknown, T>): Validated<T> {
  const description = describe(schema)
  const shape = description instanceof Error ? undefined : description
  const { value, faults, misfit, refusal } = shape ? convert(decoded, shape) : new Reading(decoded)
  if (refusal) return { issues: faults > mostFaults ? tooManyFaults(refusal) : [refusal] }
  const issues = excessFaults(value, shape)
  if (issues) return { issues }
  const amend = (own: StandardSchemaV1.Result<T>): StandardSchemaV1.Result<T> => {
    // A schema that coerces does not object to a misfit: it would take "no" for true, and "" for 0.
    if (!own.issues) return misfit ? { issues: [misfit] } : own
    return description instanceof Error ? { issues: [{ message: description.message }, ...own.issues] } : own
  }
  const result = schema['~standard'].validate(value)
  return result instanceof Promise ? result.then(amend) : amend(result)
}
