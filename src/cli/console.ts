import type { Command } from 'commander'
import * as locks from '../../handlers/locks/admin.js'
import { type ConsoleOptions, type RunningConsole, startConsole } from '../console/index.js'
import { whole } from '../core/settings.js'
import { flag } from './flag.js'
import { withSettings } from './setting-flags.js'
import { stopSignal } from './stop-signal.js'

/** Starts the console, with the bundled locks in it. */
export const openConsole = (options: Omit<ConsoleOptions, 'locks'> = {}): Promise<RunningConsole> =>
  startConsole({ ...options, locks })

export function define(command: Command): void {
  withSettings(command, 'databaseUrl', 'replyTable')
    .option('--port <number>', 'port on 127.0.0.1 (default: a free one)', flag(whole(0, 65535)))
    .action(async ({ port }: { port?: number }) => {
      const running = await openConsole({ port })
      stopSignal().addEventListener('abort', () => void running.stop().then(() => process.exit(0)))
      console.log(`The console is at ${running.url}`)
    })
}
