import { type Command, InvalidArgumentError } from 'commander'
import { describeError } from '../core/setup-error.js'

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

/** Refuses a second value for a flag that takes one, here and in the subcommands. Commander would keep only the last. */
export function refuseRepeatedFlags(command: Command): void {
  for (const option of command.options.filter(({ required }) => required)) {
    let count = 0
    command.on(`option:${option.name()}`, () => {
      const collects = Array.isArray(command.getOptionValue(option.attributeName()))
      if (++count > 1 && !collects) command.error(`error: option '${option.long}' is given twice`)
    })
  }
  command.commands.forEach(refuseRepeatedFlags)
}
