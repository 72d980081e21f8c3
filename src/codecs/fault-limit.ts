import type { StandardSchemaV1 } from '@standard-schema/spec'
import { candidatesFor, membersAt } from './candidates.js'
import { type Fields, isFields } from './fields.js'
import type { Member, Shape } from './shape.js'

// Schema libraries report every fault, at some 600 bytes each, and a megabyte of `{}` can have millions. So a large
// input is looked over first, and one that is plainly wrong does not reach the schema.

/** The most faults that a schema is left to report. Valid input has none, however large it is. */
export const mostFaults = 10_000

/** The most `{}` in an input's lists. Where the schema does not state its fields, each may lack any number of them. */
const mostEmptyItems = 10_000

/** An input of up to so many values is cheap to report on. */
const fewValues = 1000

type Path = (string | number)[]

/** Why a value of the right types should not be shown to its schema, if there is a reason. */
export function excessFaults(value: unknown, shape: Shape | undefined): StandardSchemaV1.Issue[] | undefined {
  if (!exceeds(value, fewValues, () => 1)) return undefined
  const tally = new Tally()
  if (shape) tally.visit(value, shape.members)
  if (tally.faults > mostFaults) return tooManyFaults(tally.first!)
  if (!exceeds(value, mostEmptyItems, emptyItemsOf)) return undefined
  return [{ message: `The input's lists have more than ${mostEmptyItems} empty objects` }]
}

export const tooManyFaults = (first: StandardSchemaV1.Issue): StandardSchemaV1.Issue[] => [
  first,
  { message: `The input has more than ${mostFaults} faults` },
]

const emptyItemsOf = (value: unknown): number =>
  Array.isArray(value) ? value.filter((item) => isFields(item) && Object.keys(item).length === 0).length : 0

/** Whether the counts of a value and of all within it add up to more than `left`. It stops as soon as they do. */
function exceeds(input: unknown, left: number, countOf: (value: unknown) => number): boolean {
  const visit = (value: unknown): boolean =>
    (left -= countOf(value)) < 0 ||
    (typeof value === 'object' && value !== null && (Array.isArray(value) ? value : Object.values(value)).some(visit))
  return visit(input)
}

/** Counts the values that no member allows, and the required fields that are missing. */
class Tally {
  faults = 0
  first: StandardSchemaV1.Issue | undefined
  private readonly path: Path = []

  visit(value: unknown, members: readonly Member[]): void {
    if (members.length === 0 || members.some((one) => one.lenient || one.coerces)) return
    if (isFields(value)) members = candidatesFor(value, members)
    if (!members.some((one) => one.allows(value))) this.add(1, 'Not a value that the schema allows')
    if (isFields(value)) this.object(value, members)
    else if (Array.isArray(value)) value.some((item, index) => this.enter(index, item, members))
  }

  private object(value: Fields, members: readonly Member[]): void {
    const missing = members.map((member) => member.required.filter((name) => lacks(value, name, member)))
    if (missing.length > 0 && missing.every((names) => names.length > 0)) {
      this.add(missing[0]!.length, `${missing[0]![0]} is missing`)
    }
    Object.keys(value).some((name) => this.enter(name, value[name], members))
  }

  /** @returns Whether the limit is passed. */
  private enter(key: string | number, value: unknown, members: readonly Member[]): boolean {
    this.path.push(key)
    this.visit(value, membersAt(members, key))
    this.path.pop()
    return this.faults > mostFaults
  }

  private add(faults: number, message: string): void {
    this.faults += faults
    this.first ??= { message, path: [...this.path] }
  }
}

/** A schema may do without a required field of no stated type, or one for which it has code of its own. */
const lacks = (value: Fields, name: string, member: Member): boolean =>
  !Object.hasOwn(value, name) && !member.field(name)!.members.some(({ type, lenient }) => lenient || type === 'any')
