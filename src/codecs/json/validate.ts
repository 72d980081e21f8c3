import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { Validated } from '../codec.js'
import { describe } from '../describe.js'
import { excessFaults } from '../fault-limit.js'
import { holdsLongNumber, placeLongNumbers } from './long-numbers.js'

/** Validates a value read from JSON. It has its types already, so the schema need not describe itself. */
export function validateJson<T>(value: unknown, schema: StandardSchemaV1<unknown, T>): Validated<T> {
  const description = describe(schema)
  const shape = description instanceof Error ? undefined : description
  if (shape && holdsLongNumber(value)) {
    const placed = placeLongNumbers(value, shape)
    if (placed.issues) return placed
    value = placed.value
  }
  const issues = excessFaults(value, shape)
  return issues ? { issues } : schema['~standard'].validate(value)
}
