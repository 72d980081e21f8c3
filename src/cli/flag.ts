import { InvalidArgumentError } from 'commander'
import { describeError } from '../setup-error.js'

/** A parser for a flag or an argument. Commander then names the one that is wrong, before the parser's own words. */
export const flag =
  <T>(parse: (value: string) => T) =>
  (value: string): T => {
    try {
      return parse(value)
    } catch (error) {
      throw new InvalidArgumentError(`${describeError(error)}.`)
    }
  }
