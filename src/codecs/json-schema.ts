import { getField, isFields } from './fields.js'

/** The keywords of JSON Schema that help to tell what type a value has. */
export interface JsonSchema {
  $ref?: string
  anyOf?: Schema[]
  oneOf?: Schema[]
  allOf?: Schema[]
  not?: Schema
  type?: string | string[]
  const?: unknown
  enum?: unknown[]
  format?: string
  pattern?: string
  minLength?: number
  maxLength?: number
  minimum?: number
  maximum?: number
  exclusiveMinimum?: number
  exclusiveMaximum?: number
  properties?: Record<string, Schema>
  patternProperties?: Record<string, Schema>
  additionalProperties?: Schema
  required?: string[]
  prefixItems?: Schema[]
  /** Before the draft of 2020, a list here describes a tuple, and `additionalItems` its rest. */
  items?: Schema | Schema[]
  additionalItems?: Schema
  minItems?: number
  maxItems?: number
  /** The schema casts whatever it gets to its type, as `z.coerce.number()` makes 0 of `''` and null. */
  'x-coerces'?: boolean
  /** The schema has code of its own for values of other types, as `z.preprocess()` and `.catch()` do. */
  'x-lenient'?: boolean
}
export type Schema = JsonSchema | boolean

/** One of the forms that a schema allows: it has one type or none, and neither references nor combinations. */
export type Alternative = JsonSchema & { type?: string }

/** A value's type, by JSON Schema's name for it. */
export const typeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value

/** A schema as a flat list of alternatives. The schemas of their fields and items stay as they are. */
export function alternativesOf(schema: Schema, root: JsonSchema): Alternative[] {
  if (typeof schema === 'boolean') return schema ? [{}] : []
  const { $ref, anyOf, oneOf, allOf = [], not, ...own } = schema
  if (not === true || (isFields(not) && Object.keys(not).length === 0)) return []
  const conditions = [anyOf, oneOf, ...allOf.map((part) => [part]), $ref === undefined ? undefined : [find($ref, root)]]
  let alternatives = byType(own)
  for (const choices of conditions) {
    if (!choices) continue
    const others = choices.flatMap((choice) => alternativesOf(choice, root))
    alternatives = alternatives.flatMap((one) => others.flatMap((other) => intersect(one, other) ?? []))
  }
  return alternatives
}

/** A reference to another document states no type. */
function find(ref: string, root: JsonSchema): Schema {
  let target: unknown = /^#(?:\/|$)/.test(ref) ? root : undefined
  for (const step of ref.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~')
    target = (target as Record<string, unknown> | undefined)?.[key]
  }
  return (target as Schema | undefined) ?? true
}

function byType({ type, ...keywords }: JsonSchema): Alternative[] {
  if ('const' in keywords) keywords.enum = [keywords.const]
  const types = type ?? (keywords.enum && [...new Set(keywords.enum.map(typeOf))])
  return types === undefined ? [keywords] : [types].flat().map((one) => ({ ...keywords, type: one }))
}

const both = (one: Schema | undefined, other: Schema | undefined): Schema | undefined =>
  one && other ? { allOf: [one, other] } : one || (other ?? one)

/** What two alternatives allow together, if anything. Of two limits of one kind it keeps one, and so errs on the wide side. */
function intersect(one: Alternative, other: Alternative): Alternative | undefined {
  const types = new Set([one.type, other.type].filter((type) => type !== undefined))
  if (types.has('integer')) types.delete('number')
  if (types.size > 1) return undefined
  const names = Object.keys({ ...one.properties, ...other.properties })
  const field = ({ properties = {}, additionalProperties }: Alternative, name: string) =>
    (getField(properties, name) as Schema | undefined) ?? additionalProperties
  return {
    ...one,
    ...other,
    type: [...types][0],
    properties: Object.fromEntries(names.map((name) => [name, both(field(one, name), field(other, name))!])),
    additionalProperties: both(one.additionalProperties, other.additionalProperties),
    required: [...new Set([...(one.required ?? []), ...(other.required ?? [])])],
    items: Array.isArray(one.items)
      ? one.items
      : Array.isArray(other.items)
        ? other.items
        : both(one.items, other.items),
  }
}
