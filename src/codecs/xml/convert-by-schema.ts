import type { StandardSchemaV1 } from '@standard-schema/spec'
import { isDecimal } from '../exact-number.js'
import { getField, isFields, setField, type Fields } from '../fields.js'
import { excerpt } from '../text.js'
import { booleanIn, isEmpty, itemsIn, numberIn } from './readings.js'
import { textKey } from './syntax.js'

/** The keywords of JSON Schema that say what type a value has. */
export interface JsonSchema {
  $ref?: string
  type?: string | string[]
  const?: unknown
  enum?: unknown[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  allOf?: Schema[]
  properties?: Record<string, Schema>
  patternProperties?: unknown
  additionalProperties?: Schema
  required?: string[]
  prefixItems?: Schema[]
  items?: Schema
}
type Schema = JsonSchema | boolean

/** One way to read a value. Among a union's members the cheapest wins: the one that assumes least. */
interface Reading {
  value: unknown
  cost: number
  /** A number within that would have to be rounded. */
  inexact?: { message: string; path: (string | number)[] } | undefined
}
const costs = { converted: 1, unknownKey: 1e3, misfit: 1e9, otherMember: 1e11 }

const fit = (value: unknown, cost = 0): Reading => ({ value, cost })
const misfit = (value: unknown) => fit(value, costs.misfit)
const converted = (read: unknown, value: unknown) => (read === undefined ? misfit(value) : fit(read, costs.converted))
const cheapest = (readings: Reading[]) => readings.reduce((best, next) => (next.cost < best.cost ? next : best))
const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value)

/** Counts a part's reading towards the whole's, and returns the part's value. */
function include(whole: Reading, key: string | number, { value, cost, inexact }: Reading): unknown {
  whole.cost += cost
  if (inexact) whole.inexact ??= { message: inexact.message, path: [key, ...inexact.path] }
  return value
}

/**
 * A copy of a value from XML, with the types that a JSON Schema asks for. What fits no type stays as it is, for the
 * real schema to report.
 * @returns `certain` is false if a reading that was passed over might satisfy the real schema.
 */
export function convertBySchema(
  value: unknown,
  schema: JsonSchema,
): { value: unknown; certain: boolean; issues: StandardSchemaV1.Issue[] | undefined } {
  const conversion = new Conversion(schema)
  const reading = conversion.read(value, schema, false)
  return { value: reading.value, certain: conversion.certain, issues: reading.inexact && [reading.inexact] }
}

class Conversion {
  certain = true
  /** Without it, a recursive union would take time exponential in the depth. */
  private known: Map<string, Map<unknown, Reading>> | undefined

  constructor(private readonly root: JsonSchema) {}

  /** @param named Whether the value is a field, where a list is an element repeated, or absent (undefined). */
  read(value: unknown, schema: Schema, named: boolean): Reading {
    if (typeof schema === 'boolean') return schema ? fit(value) : misfit(value)
    if (schema.$ref !== undefined) return this.follow(value, schema.$ref, named)
    const members = schema.anyOf ?? schema.oneOf
    if (members?.length && !schema.properties) return this.choose(members.map((one) => this.read(value, one, named)))
    if (schema.allOf && !schema.type) {
      return schema.allOf.reduce<Reading>((earlier, part) => {
        const { value, cost, inexact } = this.read(earlier.value, part, named)
        return { value, cost: earlier.cost + cost, inexact: earlier.inexact ?? inexact }
      }, fit(value))
    }
    const allowed = 'const' in schema ? [schema.const] : schema.enum
    const types = schema.type ?? [...new Set(allowed?.map(typeOf))]
    if (members || schema.allOf || schema.patternProperties || types.length === 0) this.certain = false
    if (types.length === 0) return fit(value)
    const readAs = (type: string) => {
      const reading = this.readAs(type, value, schema, named)
      if (!allowed || allowed.includes(reading.value)) return reading
      // A wrong tag outweighs other faults, so that the schema reports those of the member that was meant.
      return fit(value, 'const' in schema ? costs.otherMember : costs.misfit)
    }
    return typeof types === 'string' ? readAs(types) : this.choose(types.map(readAs))
  }

  private choose(readings: Reading[]): Reading {
    if (readings.filter(({ cost }) => cost < costs.misfit).length > 1) this.certain = false
    return cheapest(readings)
  }

  private follow(value: unknown, ref: string, named: boolean): Reading {
    this.known ??= new Map()
    const key = `${named}${ref}`
    let readings = this.known.get(key)
    if (!readings) this.known.set(key, (readings = new Map()))
    let reading = readings.get(value)
    if (!reading) {
      let target: unknown = this.root
      for (const step of ref.split('/').slice(1)) {
        target = isFields(target) ? getField(target, step.replaceAll('~1', '/').replaceAll('~0', '~')) : undefined
      }
      reading = this.read(value, ref.startsWith('#') && isFields(target) ? target : {}, named)
      // Equal texts must not end up as one shared list or object.
      if (typeof value === 'object' || typeof reading.value !== 'object') readings.set(value, reading)
    }
    return reading
  }

  private readAs(type: string, value: unknown, schema: JsonSchema, named: boolean): Reading {
    if (type === 'array') return this.list(value, schema, named)
    if (type === 'object') return this.object(value, schema)
    if (typeOf(value) === (type === 'integer' ? 'number' : type)) return fit(value)
    if (type === 'null') return value === undefined || isEmpty(value) ? fit(null, 2 * costs.converted) : misfit(value)
    if (type === 'string') return converted(isEmpty(value) ? '' : undefined, value)
    if (typeof value !== 'string') return misfit(value)
    if (type === 'boolean') {
      // In a union with a number, 1 is the number.
      const reading = converted(booleanIn(value), value)
      return isDecimal(value.trim()) ? fit(reading.value, reading.cost + costs.converted) : reading
    }
    const reading = converted(numberIn(value), value)
    if (reading.value === value && isDecimal(value.trim())) {
      reading.inexact = { message: `The number ${excerpt(value.trim())} cannot be held exactly`, path: [] }
    }
    return reading
  }

  private list(value: unknown, schema: JsonSchema, named: boolean): Reading {
    const items = itemsIn(value, named)
    if (!items) return misfit(value)
    const whole = fit(undefined, items === value ? 0 : 1.5 * costs.converted)
    whole.value = items.map((item, index) =>
      include(whole, index, this.read(item, schema.prefixItems?.[index] ?? schema.items ?? true, false)),
    )
    return whole
  }

  private object(value: unknown, schema: JsonSchema): Reading {
    const { properties = {}, required = [], additionalProperties } = schema
    let given: Fields
    if (isFields(value)) given = value
    else if (isEmpty(value)) given = {}
    else if (typeof value === 'string' && Object.hasOwn(properties, textKey)) given = { [textKey]: value }
    else return misfit(value)

    const fields: Fields = {}
    const whole = fit(fields, given === value ? 0 : costs.converted)
    const schemaOf = (key: string) => (Object.hasOwn(properties, key) ? properties[key] : additionalProperties)
    for (const key of Object.keys(given)) {
      const field = given[key]
      const fieldSchema = schemaOf(key)
      const reading = fieldSchema ? this.read(field, fieldSchema, true) : fit(field, costs.unknownKey)
      // A form's blank field: an optional number or boolean that was left empty.
      const blank = field === '' && reading.cost >= costs.misfit
      if (blank && Object.hasOwn(properties, key) && !required.includes(key)) whole.cost += costs.converted
      else setField(fields, key, include(whole, key, reading))
    }
    for (const key of required) {
      if (Object.hasOwn(given, key)) continue
      const field = include(whole, key, this.read(undefined, schemaOf(key) ?? true, true))
      if (field !== undefined) setField(fields, key, field)
    }
    return whole
  }
}
