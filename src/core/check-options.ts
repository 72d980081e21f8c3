/** Every option of a type, by name. The compiler keeps such a list complete. */
export type OptionNames<Options> = Record<keyof Options, true>

/** What an option's value must be, in words and as a test. */
export type Demand = readonly [what: string, holds: (value: unknown) => boolean]

/** Every option of a type, with a demand on its value, or `true` for one that is checked where it is used. */
export type Demands<Options> = Record<keyof Options, Demand | true>

export const isFunction: Demand = ['a function', (value) => typeof value === 'function']
/** Unlike `isText`, it takes empty text. */
export const isString: Demand = ['text', (value) => typeof value === 'string' && value.isWellFormed()]
export const isText: Demand = ['text', (value) => typeof value === 'string' && value !== '']

export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER): Demand => [
  `a whole number from ${least} ${most < Number.MAX_SAFE_INTEGER ? `to ${most}` : 'up'}`,
  (value) => Number.isInteger(value) && (value as number) >= least && (value as number) <= most,
]

export const isMilliseconds: Demand = [
  'a number of milliseconds above 0',
  (value) => Number.isFinite(value) && (value as number) > 0,
]

export const listOf = (what: string, [, holds]: Demand): Demand => [
  `a list of ${what}`,
  (value) => Array.isArray(value) && value.every(holds),
]

/**
 * Refuses options that would otherwise be ignored, such as a misspelt one, and values that fail their demand.
 * @param where The function or the object that takes them, as the message should name it.
 * @throws TypeError
 */
export function checkOptions(where: string, given: unknown, known: Readonly<Record<string, unknown>>): void {
  if (given === undefined) return
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new TypeError(`${where}: the options must be an object`)
  }
  for (const name of Object.keys(given)) {
    if (!Object.hasOwn(known, name)) {
      throw new TypeError(`${where}: there is no option "${name}". It takes ${Object.keys(known).join(', ')}`)
    }
    const value: unknown = Reflect.get(given, name)
    if (value === undefined || !Array.isArray(known[name])) continue
    const [what, holds] = known[name] as unknown as Demand
    if (!holds(value)) throw new TypeError(`${where}: ${name} must be ${what}`)
  }
}
