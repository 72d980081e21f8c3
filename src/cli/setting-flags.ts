import type { Command } from 'commander'
import { findDevServers } from '../local/dev-state.js'
import { flagOf, setting, type SettingName, settings } from '../core/settings.js'
import { SetupError } from '../core/setup-error.js'

/**
 * Gives a command a flag for each of these settings. Before its action, the flags go into the environment, where
 * `setting()` reads them. With neither server named, the servers of a `reprise dev` in this folder are used.
 */
export function withSettings(command: Command, ...names: SettingName[]): Command {
  for (const name of names) {
    const { env, help, fallback } = settings[name]
    command.option(`${flagOf(name)} <value>`, `${help} (${env}${fallback ? `, default ${fallback}` : ''})`)
  }
  return command.hook('preAction', () => {
    for (const name of names) {
      const value = command.getOptionValue(name) as string | undefined
      // An empty variable counts as unset, but an empty flag is most likely a shell variable that is missing.
      if (value?.trim() === '') throw new SetupError(`${flagOf(name)} is empty.`)
      if (value !== undefined) process.env[settings[name].env] = value
      setting(name)
    }
    const dev = setting('amqpUrl') || setting('databaseUrl') ? undefined : findDevServers()
    if (dev) Object.assign(process.env, { AMQP_URL: dev.amqpUrl, DATABASE_URL: dev.databaseUrl })
  })
}

/** Adds a subcommand that needs the database and no other setting. */
export const databaseCommand = (parent: Command, name: string, description: string): Command =>
  withSettings(parent.command(name).description(description), 'databaseUrl')
