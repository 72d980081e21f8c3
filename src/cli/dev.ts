import { once } from 'node:events'
import { type Command, Option } from 'commander'
import { runDemo } from '../local/demo.js'
import { claimDevFolder, type DevFolder } from '../local/dev-state.js'
import { installServers, type Servers, startServers } from '../local/servers.js'
import { type SettingName, settings } from '../core/settings.js'
import { describeError, withoutSecrets } from '../core/setup-error.js'
import { withSettings } from './setting-flags.js'
import { startWorker } from './start-worker.js'
import { stopSignal } from './stop-signal.js'
import type { SettingFlags } from './unused-flags.js'

interface DevOptions extends SettingFlags {
  app?: string
  demo?: boolean
}

export function define(command: Command): void {
  let folder: DevFolder
  command
    .description('Start private servers with their data in .reprise/, a worker and the console. Ctrl-C stops them all.')
    .option('--app <file>', 'serve the app in this TypeScript or JavaScript file')
    .addOption(new Option('--demo', 'send a lock request and its resend, and print both replies').conflicts('app'))
    // Before the settings are read, or they would adopt the servers of a `dev` in a folder above.
    .hook('preAction', () => {
      folder = claimDevFolder()
      process.once('exit', () => folder.release())
    })
  withSettings(command, ...(Object.keys(settings) as SettingName[])).action(async (options: DevOptions) => {
    await installServers({ dir: folder.dir })
    await runUntil(stopSignal('SIGHUP'), folder, options)
    // An app may hold timers or connections of its own.
    process.exit()
  })
}

async function runUntil(stop: AbortSignal, folder: DevFolder, { demo, ...flags }: DevOptions): Promise<void> {
  const stopped = once(stop, 'abort').then(() => console.log('\nStopping... (Ctrl-C again does not wait)'))
  const running: { stop(): Promise<void> }[] = []
  const keep = <T extends (typeof running)[number]>(part: T): T => {
    running.unshift(part)
    stop.throwIfAborted()
    return part
  }
  try {
    console.log('Starting...')
    const servers = keep(await startServers({ dir: folder.dir }))
    Object.assign(process.env, { AMQP_URL: servers.amqpUrl, DATABASE_URL: servers.databaseUrl })
    keep(await startWorker(flags))
    const { openConsole } = await import('./console.js')
    const page = keep(await openConsole())
    folder.announce(servers)
    if (demo) await runDemo(console.log, stop)
    console.log(directions(servers, page.url, flags.app))
    await stopped
  } catch (error) {
    if (!stop.aborted) throw error
  } finally {
    for (const part of running) await part.stop().catch(reportStopFailure)
  }
}

function reportStopFailure(error: unknown): void {
  console.error(`reprise: ${describeError(error)}`)
  process.exitCode = 1
}

function directions(
  { amqpUrl, databaseUrl, rabbit, postgres }: Servers,
  consoleUrl: string,
  app: string | undefined,
): string {
  const origin = (isPrivate: unknown, variable: string): string => (isPrivate ? 'private' : `from ${variable}`)
  return `
Reprise is serving. Ctrl-C stops it.
  RabbitMQ    ${withoutSecrets(amqpUrl)} (${origin(rabbit, 'AMQP_URL')})
  PostgreSQL  ${withoutSecrets(databaseUrl)} (${origin(postgres, 'DATABASE_URL')})
  Console     ${consoleUrl}

In another terminal, commands in this folder find these servers by themselves:
  npx reprise send ${app ? '--help' : 'general-lock id=7 doc-type=invoice lock=true timeout=60'}
  npx reprise locks list
For your own programs, the URLs with their passwords are in .reprise/servers.json.`
}
