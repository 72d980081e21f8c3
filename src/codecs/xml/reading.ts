import { isDeepStrictEqual } from 'node:util'
import { mostFaults } from '../fault-limit.js'
import { isFields } from '../fields.js'
import type { Shape } from '../shape.js'
import { excerpt } from '../text.js'

/** Something wrong, and where. */
export interface Issue {
  readonly message: string
  readonly path: readonly (string | number)[]
}

/** One way to understand a decoded value. */
export class Reading {
  /** How many things within it the schema is expected to object to. */
  faults = 0
  /** How many names within it the schema has no use for. */
  unknownNames = 0
  /** The first value within that lacks its stated type. The schema may say so in its own words, but must refuse. */
  misfit: Issue | undefined
  /** The first reason to refuse that the schema could not see, such as a second reading. */
  refusal: Issue | undefined

  /** @param conversions How far the value is from what was decoded. */
  constructor(
    public value: unknown,
    public conversions = 0,
  ) {}

  static misfit(value: unknown, shape: Shape): Reading {
    const reading = new Reading(value)
    reading.faults = 1
    reading.misfit = new Misfit(value, shape)
    return reading
  }

  refuse(message: string): this {
    this.faults++
    this.refusal ??= { message, path: [] }
    return this
  }

  /** Refuses a value that has a second meaning. That is no fault, or a rival reading would win for lack of one. */
  ambiguous(message: string): this {
    this.refusal = { message, path: [] }
    return this
  }

  /** Refuses a list or object that is so wrong that the rest of it need not be read. @returns Whether it is. */
  givesUp(): boolean {
    const first = this.faults > mostFaults ? (this.refusal ?? this.misfit) : undefined
    if (first) this.refusal = first
    return first !== undefined
  }

  /** Counts the reading of a field or an item towards this one, and returns its value. */
  include(key: string | number, part: Reading, shape: Shape): unknown {
    this.conversions += part.conversions
    this.unknownNames += part.unknownNames
    this.faults += part.faults
    if (part.misfit && !isLenient(shape)) this.misfit ??= below(key, part.misfit)
    if (part.refusal) this.refusal ??= below(key, part.refusal)
    return part.value
  }
}

/** Whether the schema has code of its own for a value of another type, so that a misfit is its business. */
export const isLenient = ({ members }: Shape): boolean => members.some(({ lenient }) => lenient)

const below = (key: string | number, { message, path }: Issue): Issue => ({ message, path: [key, ...path] })

/** Most misfits belong to readings that are passed over, so the message is made only on demand. */
class Misfit implements Issue {
  readonly path = []

  constructor(
    private readonly value: unknown,
    private readonly shape: Shape,
  ) {}

  get message(): string {
    const expected = new Set(this.shape.members.map(({ type, format }) => format ?? type))
    return `Expected ${[...expected].join(' or ') || 'nothing'}, found ${found(this.value)}`
  }
}

function found(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(excerpt(value))
  if (Array.isArray(value)) return 'a repeated element'
  if (isFields(value)) return 'an element with attributes or children'
  return value === null ? 'xsi:nil' : 'nothing'
}

const compare = (one: Reading, other: Reading): number =>
  one.faults - other.faults || one.unknownNames - other.unknownNames || one.conversions - other.conversions

/** Of the readings by a union's members, the one that assumes least. Two that are as good and differ are refused. */
export function best(readings: Reading[]): Reading | undefined {
  const [first, ...others] = readings.sort(compare)
  if (!first || first.faults > 0) return first
  const rival = others.some((other) => compare(first, other) === 0 && !isDeepStrictEqual(first.value, other.value))
  return rival ? first.ambiguous('It fits several members of a union, with different values') : first
}
