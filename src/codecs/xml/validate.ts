import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { convertByIssues } from './convert-by-issues.js'
import { convertBySchema, type JsonSchema } from './convert-by-schema.js'

type Result<T> = StandardSchemaV1.Result<T>

const jsonSchemas = new WeakMap<object, JsonSchema | null>()

function jsonSchemaOf(schema: StandardSchemaV1): JsonSchema | null {
  const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>
  if (!jsonSchema) return null
  let described = jsonSchemas.get(schema)
  if (described === undefined) {
    try {
      // Without the option, one Date in a Zod schema would leave all its other fields undescribed.
      described = jsonSchema.input({ target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any' } })
    } catch {
      // The standard lets a schema throw when it cannot describe itself.
      described = null
    }
    jsonSchemas.set(schema, described)
  }
  return described
}

/** Validates a value read from XML, which has no numbers or booleans, and no difference between one and a list of one. */
export function validateXml<T>(value: unknown, schema: StandardSchemaV1<unknown, T>): Result<T> | Promise<Result<T>> {
  const standard = schema['~standard']
  const described = jsonSchemaOf(schema)
  // Converting comes first, because a coercing schema would accept "false" as true and round a long number.
  const converted = described ? convertBySchema(value, described) : { value, certain: false, issues: undefined }
  if (converted.issues) return { issues: converted.issues }
  const first = standard.validate(converted.value)
  if (converted.certain) return first
  const retry = (result: Result<T>) => (result.issues ? convertByIssues(converted.value, result, standard) : result)
  return first instanceof Promise ? first.then(retry) : retry(first)
}
