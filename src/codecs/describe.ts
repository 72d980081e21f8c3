import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import type { core } from 'zod'
import type { JsonSchema } from './json-schema.js'
import { type Shape, shapeOf } from './shape.js'

/** Adds what Zod's JSON Schema leaves out: which parts take more than their stated type, and what they are for. */
function annotateZod({ zodSchema, jsonSchema }: { zodSchema: core.$ZodTypes; jsonSchema: JsonSchema }): void {
  const { def } = zodSchema._zod
  const preprocesses = def.type === 'pipe' && def.in._zod.def.type === 'transform'
  if (preprocesses || def.type === 'catch') jsonSchema['x-lenient'] = true
  if (!('coerce' in def && def.coerce)) return
  jsonSchema['x-coerces'] = true
  if (def.type === 'date') Object.assign(jsonSchema, { type: 'string', format: 'date-time' })
  if (def.type === 'bigint') Object.assign(jsonSchema, { type: 'string', format: 'bigint' })
}

/** By vendor. Without these, one `Date` or custom check would leave all of a schema's other fields undescribed. */
const libraryOptions: Record<string, Record<string, unknown>> = {
  zod: { unrepresentable: 'any', override: annotateZod },
  valibot: { errorMode: 'ignore' },
}

const descriptions = new WeakMap<StandardSchemaV1, Shape | Error>()

/**
 * The types that a schema states through Standard JSON Schema. A schema is asked once.
 * @returns Undefined if it does not offer them, and an error if it does but fails.
 */
export function describe(schema: StandardSchemaV1): Shape | Error | undefined {
  let description = descriptions.get(schema)
  if (description) return description
  const { vendor, jsonSchema } = schema['~standard'] as StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props>
  if (!jsonSchema) return undefined
  try {
    description = shapeOf(jsonSchema.input({ target: 'draft-2020-12', libraryOptions: libraryOptions[vendor] }))
  } catch (cause) {
    description = new Error(`The schema got XML as text, for it fails to give its JSON Schema: ${String(cause)}`)
  }
  descriptions.set(schema, description)
  return description
}
