import type { StandardSchemaV1 } from '@standard-schema/spec'
import { getField, isFields, setField, type Fields } from '../fields.js'
import { booleanIn, isEmpty, itemsIn, numberIn } from './readings.js'

type Result<T> = StandardSchemaV1.Result<T>

/** A place in the value that the schema has objected to. */
interface Place {
  holder: Fields
  key: string
  /** What it might mean, beginning with what was decoded. */
  readings: unknown[]
  /** The schema's objection to each reading tried so far. */
  objections: string[]
}

/** A schema that stops at its first issue needs a round for each conversion. This keeps the time linear. */
const maxRounds = 1000

/** Longer text is no number or null. Otherwise text refused for its length, all zeros or spaces, could pass as one. */
const longestScalar = 64

/** Every text within that is exactly how a number or boolean prints, as that number or boolean. */
function typedThroughout(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(typedThroughout)
  if (isFields(value)) return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, typedThroughout(one)]))
  if (typeof value !== 'string') return value
  const typed = numberIn(value) ?? booleanIn(value)
  return String(typed) === value ? (typed ?? value) : value
}

/** For a union, which objects to a list or object as a whole and names nothing within it. It stands or falls whole. */
const guesses = new WeakSet<object>()

function guess(value: object | undefined): unknown {
  if (value === undefined) return undefined
  const typed = typedThroughout(value) as object
  guesses.add(typed)
  return typed
}

function readingsOf(value: unknown, named: boolean): unknown[] {
  const items = itemsIn(value, named)
  let others: unknown[] = []
  if (value === undefined) others = [[], null]
  else if (typeof value === 'string' && value.length > longestScalar) others = [items, isEmpty(value) ? {} : undefined]
  else if (isEmpty(value)) others = [[], typeof value === 'string' ? {} : '', null]
  else if (typeof value === 'string') others = [numberIn(value), booleanIn(value), items, guess(items)]
  else if (isFields(value)) others = [items, guess(value), guess(items)]
  else if (Array.isArray(value)) others = [guess(value)]
  return [value, ...others.filter((reading) => reading !== undefined)]
}

/**
 * Of a text's readings, all refused, the one whose objection tells the caller most: for "-5" it is "too small", not
 * "expected a number". A list was of the wrong type, so the objection least like the list's is about something else.
 */
function mostTelling({ readings, objections }: Place): unknown {
  if (typeof readings[0] !== 'string' || typeof readings[1] === 'object') return readings[0]
  const wrongType = objections.at(-1)!
  const likeness = (objection = wrongType) => {
    let length = 0
    while (length < objection.length && objection[length] === wrongType[length]) length++
    return length
  }
  return readings[likeness(objections[1]) < likeness(objections[0]) ? 1 : 0]
}

/** A copy of a value, whose places move on to their next reading when the schema objects. */
class Draft {
  private readonly root: Fields
  private readonly places = new Map<object, Map<string, Place>>()
  /** What the schema has looked inside, and so has the right type. */
  private readonly entered = new Set<unknown>()

  constructor(value: unknown) {
    this.root = { value: structuredClone(value) }
  }

  get value(): unknown {
    return this.root.value
  }

  /** @returns Whether anything was left to try. */
  revise(issues: readonly StandardSchemaV1.Issue[]): boolean {
    const located = issues.map(({ path = [], message }) => ({ ...this.locate(path), message }))
    const objected = new Map<Place, string>()
    for (const { holder, key, message } of located) {
      if (this.entered.has(getField(holder, key))) continue
      if (Array.isArray(holder) && !(Number(key) < holder.length)) continue
      const place = this.placeAt(holder, key)
      if (!objected.has(place)) objected.set(place, message)
    }
    let changed = false
    for (const [place, message] of objected) {
      const { holder, key, readings, objections } = place
      if (readings.length === 1 || objections.length === readings.length) continue
      const tried = objections.push(message)
      const reading = tried < readings.length ? readings[tried] : mostTelling(place)
      if (reading === undefined) delete holder[key]
      else setField(holder, key, reading)
      changed = true
    }
    return changed
  }

  private locate(path: NonNullable<StandardSchemaV1.Issue['path']>): { holder: Fields; key: string } {
    let holder = this.root
    let key = 'value'
    for (const step of path) {
      const inner = getField(holder, key)
      if (typeof inner !== 'object' || inner === null || guesses.has(inner)) break
      this.entered.add(inner)
      holder = inner as Fields
      key = String(typeof step === 'object' ? step.key : step)
    }
    return { holder, key }
  }

  private placeAt(holder: Fields, key: string): Place {
    let places = this.places.get(holder)
    if (!places) this.places.set(holder, (places = new Map()))
    let place = places.get(key)
    if (!place) {
      const named = holder !== this.root && !Array.isArray(holder)
      places.set(key, (place = { holder, key, readings: readingsOf(getField(holder, key), named), objections: [] }))
    }
    return place
  }
}

/** For a schema that does not describe itself: wherever it objects, tries what else the XML could mean. */
export function convertByIssues<T>(
  value: unknown,
  first: Result<T>,
  standard: StandardSchemaV1.Props<unknown, T>,
): Result<T> | Promise<Result<T>> {
  const draft = new Draft(value)
  let rounds = 0
  const settle = (result: Result<T>): Result<T> | Promise<Result<T>> => {
    while (result.issues && rounds++ < maxRounds && draft.revise(result.issues)) {
      const next = standard.validate(draft.value)
      if (next instanceof Promise) return next.then(settle)
      result = next
    }
    return result
  }
  return settle(first)
}
