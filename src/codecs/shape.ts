import { type Alternative, alternativesOf, type JsonSchema, type Schema, typeOf } from './json-schema.js'

/** What a schema allows in one place, prepared for walking beside a value. */
export class Shape {
  #members: readonly Member[] | undefined

  constructor(private readonly build: () => Member[]) {}

  /** A union's members, or else just one. They are built on first use, since a schema may contain itself. */
  get members(): readonly Member[] {
    return (this.#members ??= this.build())
  }
}

/** The shape of a whole JSON Schema. */
export function shapeOf(root: JsonSchema): Shape {
  const shapes = new Map<Schema, Shape>()
  const shape = (schema: Schema): Shape => {
    if (!shapes.has(schema)) {
      shapes.set(schema, new Shape(() => alternativesOf(schema, root).map((one) => new Member(one, shape))))
    }
    return shapes.get(schema)!
  }
  return shape(root)
}

/** One type, with its fields, items and limits. */
export class Member {
  /** As in JSON Schema, but an integer is a `number`, and `any` stands for no stated type. */
  readonly type: string
  /** The only values allowed, for an enum or a literal. */
  readonly values: readonly unknown[] | undefined
  readonly format: string | undefined
  readonly coerces: boolean
  readonly lenient: boolean
  /** The fields that the schema names. */
  readonly fields = new Map<string, Shape>()
  readonly required: readonly string[]
  /** Whether it refuses the fields that it has no shape for. */
  readonly closed: boolean
  readonly #keywords: Alternative
  readonly #pattern: RegExp | undefined
  readonly #fieldsByPattern: [RegExp | undefined, Shape][]
  readonly #otherFields: Shape | undefined
  readonly #firstItems: Shape[]
  readonly #otherItems: Shape
  #tags: [string, Shape][] | undefined

  constructor(keywords: Alternative, shape: (schema: Schema) => Shape) {
    const { type = 'any', properties = {}, patternProperties = {}, additionalProperties, items } = keywords
    this.type = type === 'integer' ? 'number' : type
    this.values = keywords.enum
    this.format = keywords.format
    this.coerces = keywords['x-coerces'] === true
    this.lenient = keywords['x-lenient'] === true
    this.required = keywords.required ?? []
    this.closed = additionalProperties === false
    this.#keywords = keywords
    this.#pattern = keywords.pattern === undefined ? undefined : compile(keywords.pattern)
    this.#fieldsByPattern = Object.entries(patternProperties).map(([source, one]) => [compile(source), shape(one)])
    const others = additionalProperties ?? type === 'any'
    this.#otherFields = others ? shape(others) : undefined
    for (const [name, field] of Object.entries(properties)) this.fields.set(name, shape(field))
    for (const name of this.required) this.fields.set(name, this.field(name) ?? shape(true))
    this.#firstItems = (Array.isArray(items) ? items : (keywords.prefixItems ?? [])).map(shape)
    this.#otherItems = shape((Array.isArray(items) ? keywords.additionalItems : items) ?? true)
  }

  /** The shape of a field, or undefined if the schema drops or refuses it. */
  field(name: string): Shape | undefined {
    return this.fields.get(name) ?? this.#fieldsByPattern.find(([names]) => names?.test(name))?.[1] ?? this.#otherFields
  }

  item(index: number): Shape {
    return this.#firstItems[index] ?? this.#otherItems
  }

  /** The fields that allow only given values, and so tell the members of a union apart. */
  get tags(): readonly [string, Shape][] {
    return (this.#tags ??= [...this.fields].filter(([, { members }]) =>
      members.every((one) => one.values && !one.lenient),
    ))
  }

  /** Whether a value has the type and keeps the limits. What it holds is not looked at. */
  allows(value: unknown): boolean {
    if (this.type === 'any') return true
    if (this.type !== typeOf(value) || this.values?.includes(value) === false) return false
    const limits = this.#keywords
    if (typeof value === 'string') return value.length >= (limits.minLength ?? 0)
    if (Array.isArray(value))
      return value.length >= (limits.minItems ?? 0) && value.length <= (limits.maxItems ?? Infinity)
    if (typeof value !== 'number') return true
    return (
      (limits.type !== 'integer' || Number.isInteger(value)) &&
      value >= (limits.minimum ?? -Infinity) &&
      value <= (limits.maximum ?? Infinity) &&
      value > (limits.exclusiveMinimum ?? -Infinity) &&
      value < (limits.exclusiveMaximum ?? Infinity)
    )
  }

  /**
   * Like `allows`, and text must also have the pattern and not be too long. The schema may trim text first, so this can
   * choose among members, but is no ground to refuse.
   */
  suits(value: unknown): boolean {
    if (!this.allows(value)) return false
    if (typeof value !== 'string') return true
    return value.length <= (this.#keywords.maxLength ?? Infinity) && this.#pattern?.test(value) !== false
  }
}

/** JSON Schema drops a pattern's flags. One that is no pattern without them is left to the schema itself. */
function compile(source: string): RegExp | undefined {
  try {
    return new RegExp(source, /\\[pu]\{/i.test(source) ? 'iu' : 'i')
  } catch {
    return undefined
  }
}
