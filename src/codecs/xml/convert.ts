import { isDeepStrictEqual } from 'node:util'
import { inexactMessage, isDecimal } from '../exact-number.js'
import { type Fields, getField, isFields, setField } from '../fields.js'
import type { Member, Shape } from '../shape.js'
import { excerpt } from '../text.js'
import { best, isLenient, Reading } from './reading.js'
import { isEmpty, scalarIn } from './scalars.js'
import { textKey } from './syntax.js'
import { elementsOf, unwrap, type Wrapped } from './wrapper.js'

/** What each conversion weighs in the choice among a union's members. In a union with a number, 1 is the number. */
const weights = { scalar: 1, object: 1, list: 1.5, null: 2, digitAsBoolean: 2 }

/** A copy of a value from XML, with the types that its schema states. What fits no type stays as it is. */
export function convert(decoded: unknown, shape: Shape): Reading {
  const reading = new Conversion().read(decoded, shape, false)
  if (reading.misfit && isLenient(shape)) reading.misfit = undefined
  return reading
}

const declares = ({ members }: Shape, name: string): boolean => members.some(({ fields }) => fields.has(name))

class Conversion {
  /** How many choices between readings are under way. */
  private choices = 0
  /** Readings of fields during a choice. Without them, a recursive schema would take time exponential in the depth. */
  private known: Map<Shape, Map<object, Reading>> | undefined

  /** @param named Whether the value is a field, where a list may be its element repeated, or absent (undefined). */
  read(value: unknown, shape: Shape, named: boolean): Reading {
    const { members } = shape
    const reading = members.length === 1 ? this.readAs(members[0]!, value, named) : this.union(members, value, named)
    return reading ?? Reading.misfit(value, shape)
  }

  private union(members: readonly Member[], value: unknown, named: boolean): Reading | undefined {
    // Most unions are just a nullable type, and need no choice.
    if (members.length === 2 && members[1]!.type === 'null' && value != null && !isEmpty(value)) {
      return this.readAs(members[0]!, value, named)
    }
    const bestOf = (some: readonly Member[]) => best(some.flatMap((one) => this.readAs(one, value, named) ?? []))
    this.choices++
    const reading = bestOf(members.filter((one) => this.hasTags(one, value))) ?? bestOf(members)
    this.choices--
    return reading
  }

  private hasTags({ tags }: Member, value: unknown): boolean {
    if (!isFields(value)) return true
    return tags.every(([name, shape]) => !getField(value, name) || this.read(value[name], shape, true).faults === 0)
  }

  /** @returns Undefined if the value is not of the member's type at all. */
  private readAs(member: Member, value: unknown, named: boolean): Reading | undefined {
    if (member.type === 'any') return new Reading(value)
    if (member.type === 'object') return this.object(member, value)
    const reading = member.type === 'array' ? this.list(member, value, named) : scalar(member, value)
    if (reading && this.choices > 0 && !member.suits(reading.value)) reading.faults++
    return reading
  }

  private field(value: unknown, shape: Shape): Reading {
    if (this.choices === 0 || typeof value !== 'object' || value === null) return this.read(value, shape, true)
    this.known ??= new Map()
    if (!this.known.has(shape)) this.known.set(shape, new Map())
    const readings = this.known.get(shape)!
    if (!readings.has(value)) readings.set(value, this.read(value, shape, true))
    return readings.get(value)!
  }

  private object(member: Member, value: unknown): Reading | undefined {
    let given: Fields
    if (isFields(value)) given = value
    else if (isEmpty(value)) given = {}
    else if (typeof value === 'string' && member.fields.has(textKey)) given = { [textKey]: value }
    else return undefined

    const fields: Fields = {}
    const whole = new Reading(fields, given === value ? 0 : weights.object)
    for (const name of Object.keys(given)) {
      const shape = member.field(name)
      if (!shape) {
        setField(fields, name, given[name])
        whole.unknownNames++
        if (member.closed) whole.faults++
        continue
      }
      const part = this.field(given[name], shape)
      // A form's blank field: an optional number or date that was left empty.
      const blank = part.misfit && isEmpty(given[name]) && member.fields.has(name) && !member.required.includes(name)
      if (blank) whole.conversions += weights.scalar
      else setField(fields, name, whole.include(name, part, shape))
      if (whole.givesUp()) return whole
    }
    for (const name of member.required) if (!Object.hasOwn(given, name)) this.absent(member, name, given, whole)
    return whole
  }

  /** XML writes an empty list or a null by leaving it out. But beside an unknown name, it may just be misspelt. */
  private absent(member: Member, name: string, given: Fields, whole: Reading): void {
    const shape = member.fields.get(name)!
    const value = whole.include(name, this.read(undefined, shape, true), shape)
    if (value === undefined) return
    setField(whole.value as Fields, name, value)
    const unknown = Object.keys(given).find((other) => !member.fields.has(other))
    if (unknown !== undefined) whole.refuse(`${name} is missing, and the name ${excerpt(unknown)} is unknown`)
  }

  private list(member: Member, value: unknown, named: boolean): Reading | undefined {
    if (Array.isArray(value)) return this.items(member, value, 0)
    if (value === undefined || isEmpty(value)) return new Reading([], weights.list)
    const wrapped = unwrap(value)
    if (!named) return wrapped && this.items(member, wrapped.items, weights.list)
    return wrapped ? this.wrapperOrItem(member, value as Fields, wrapped) : this.onlyItem(member, value)
  }

  /** `<lines><x>…</x></lines>` is a wrapper around items named x, or else one item with the field x. */
  private wrapperOrItem(member: Member, value: Fields, { name, items }: Wrapped): Reading {
    this.choices++
    const asItem = this.items(member, [value], weights.list)
    const asWrapper = this.items(member, items, weights.list)
    this.choices--
    const item = member.item(0)
    if (asWrapper.faults === 0) {
      // Empty elements show nothing of an item, so they may as well be a field that is misspelt.
      const showsNoItem = items.every(isEmpty) && (asWrapper.value as unknown[]).some(isFields)
      const mayBeItem =
        asItem.faults === 0
          ? !isDeepStrictEqual(asItem.value, asWrapper.value)
          : showsNoItem || (declares(item, name) && asWrapper.unknownNames > 0)
      if (!mayBeItem) return asWrapper
      return asWrapper.ambiguous(`<${excerpt(name)}> may be an item of this list, or a field of its only item`)
    }
    // The wrapped items have faults. To take the wrapper for an item instead must not hide them.
    if (asItem.faults === 0) return asItem.unknownNames > 0 || addsFields(value, name, item) ? asWrapper : asItem
    // Both are refused. This only chooses the more telling message.
    const looksLikeItem = declares(item, name) || !(asItem.misfit ?? asItem.refusal)
    return looksLikeItem && (asWrapper.misfit ?? asWrapper.refusal) ? asItem : asWrapper
  }

  /** A list of one, unless the element looks like a wrapper with attributes: `<lines currency="EUR"><line …/></lines>`. */
  private onlyItem(member: Member, value: unknown): Reading {
    const whole = this.items(member, [value], weights.list)
    if (!isFields(value)) return whole
    const item = member.item(0)
    const holdsItems = (name: string) => this.items(member, elementsOf(value[name]), 0).faults === 0
    this.choices++
    const inner = Object.keys(value).find((name) => addsFields(value, name, item) && holdsItems(name))
    this.choices--
    if (inner === undefined) return whole
    return whole.ambiguous(
      `<${excerpt(inner)}> may be an item of this list, but a list's wrapper can hold nothing else`,
    )
  }

  private items(member: Member, values: unknown[], conversions: number): Reading {
    const items: unknown[] = []
    const whole = new Reading(items, conversions)
    for (const value of values) {
      const shape = member.item(items.length)
      const part = this.read(value, shape, false)
      const names = isFields(value) && isFields(part.value) ? Object.keys(value) : []
      // The schema would make an item of nothing but its defaults.
      if (names.length > 0 && !names.some((name) => shape.members.some((one) => one.field(name)))) {
        part.refusal = undefined
        part.refuse(`The item has only unknown names, such as ${excerpt(names[0]!)}`)
      }
      items.push(whole.include(items.length, part, shape))
      if (whole.givesUp()) break
    }
    return whole
  }
}

/** Whether `name` is no field of an item, but its elements have fields of one that `outer` lacks. */
function addsFields(outer: Fields, name: string, item: Shape): boolean {
  if (typeof outer[name] !== 'object' || declares(item, name)) return false
  const isAdded = (field: string) => declares(item, field) && !Object.hasOwn(outer, field)
  return elementsOf(outer[name]).some((inner) => isFields(inner) && Object.keys(inner).some(isAdded))
}

function scalar(member: Member, value: unknown): Reading | undefined {
  const read = scalarIn(value, member)
  const spellsNumber = () => typeof value === 'string' && isDecimal(value.trim())
  if (read === undefined) {
    if (member.type !== 'number' || !spellsNumber()) return undefined
    return new Reading(value).refuse(inexactMessage((value as string).trim()))
  }
  if (member.values?.includes(read) === false) return undefined
  if (read === value) return new Reading(read)
  if (read === null) return new Reading(read, weights.null)
  return new Reading(read, member.type === 'boolean' && spellsNumber() ? weights.digitAsBoolean : weights.scalar)
}
