// A variable may be meant for another command, but a flag that has no effect is a mistake.
import { isDeepStrictEqual } from 'node:util'
import { Broker } from '../amqp/broker.js'
import { flagOf, setting, type SettingName, settings } from '../core/settings.js'
import { SetupError } from '../core/setup-error.js'
import type { ServeOptions } from '../worker/options.js'

/** The flags of settings, as they were typed. */
export type SettingFlags = Partial<Record<SettingName, string>>

/** @throws SetupError if any of these flags is given. `when` ends the sentence that says so. */
export function refuseFlags(flags: SettingFlags, names: readonly SettingName[], when: string): void {
  const given = names.find((name) => flags[name] !== undefined)
  if (given) throw new SetupError(`${flagOf(given)} has no effect ${when}.`)
}

/** The settings that an app makes in code, where it wins over flags. */
function settingsOf(app: ServeOptions): Partial<Record<SettingName, unknown>> {
  const { url, poolSize } = app.dataSource.options as { url?: string; poolSize?: number }
  return {
    ...app,
    amqpCaFile: app.amqpTls,
    databaseUrl: url ?? null,
    poolSize: poolSize ?? null,
    queue: app.queues?.map((queue) => (typeof queue === 'string' ? queue : queue.name)),
    logLevel: app.logger && ((app.logger as { level?: string }).level ?? null),
    retention: app.retentionMs,
    horizon: app.horizonMs,
    unavailableAfter: app.unavailableAfterMs,
  }
}

/** @throws SetupError for a flag that the app overrides with another value, or that lacks what it goes with. */
export function refuseUnusedFlags(flags: SettingFlags, app?: ServeOptions): void {
  for (const [name, own] of Object.entries(app ? settingsOf(app) : {}) as [SettingName, unknown][]) {
    if (own === undefined || !Object.hasOwn(settings, name) || flags[name] === undefined) continue
    if (!isDeepStrictEqual(own, setting(name))) refuseFlags(flags, [name], 'here, for the app sets that in its code')
  }
  if ((app?.httpPort ?? setting('httpPort')) === undefined) refuseFlags(flags, ['httpHost'], 'without --http-port')
  if (flags.amqpCaFile && !new Broker(app ?? {}).encrypted) refuseFlags(flags, ['amqpCaFile'], 'without amqps://')
}

/** The same for a command that sends requests, which it does to one queue. */
export function refuseUnusedSenderFlags(flags: SettingFlags, app?: ServeOptions): void {
  if (flags.queue && setting('queue').length > 1) throw new SetupError('--queue takes only one queue here.')
  // It chooses among the app's queues, so the app does not override it.
  refuseUnusedFlags({ ...flags, queue: undefined }, app)
}
