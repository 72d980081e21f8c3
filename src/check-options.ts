/** Every option of a type, by name. The compiler keeps such a list complete. */
export type OptionNames<Options> = Record<keyof Options, true>

/**
 * Refuses options that would otherwise be ignored, such as a misspelt one.
 * @param where The function or the object that takes them, as the message should name it.
 * @throws TypeError
 */
export function checkOptions(where: string, given: unknown, known: Readonly<Record<string, unknown>>): void {
  if (given === undefined) return
  if (typeof given !== 'object' || given === null || Array.isArray(given)) {
    throw new TypeError(`${where}: the options must be an object`)
  }
  for (const name of Object.keys(given)) {
    if (Object.hasOwn(known, name)) continue
    throw new TypeError(`${where}: there is no option "${name}". It takes ${Object.keys(known).join(', ')}`)
  }
}
