import type { Command } from 'commander'
import { type SettingName, settings } from '../settings.js'
import { withSettings } from './setting-flags.js'
import type { WorkerFlags } from './start-worker.js'

/** `reprise worker` */
export function define(command: Command): void {
  command
    .option('--app <file>', 'serve the handlers that this TypeScript or JavaScript file exports, not the bundled ones')
    .option('--no-migrate', "leave Reprise's tables as they are")
  withSettings(command, ...(Object.keys(settings) as SettingName[])).action(async (flags: WorkerFlags) => {
    // A second signal finds no listener, and ends the process at once.
    const signalled = new Promise<void>((resolve) => {
      const heard = (): void => resolve(void process.off('SIGINT', heard).off('SIGTERM', heard))
      process.on('SIGINT', heard).on('SIGTERM', heard)
    })
    const { startWorker } = await import('./start-worker.js')
    const worker = await startWorker(flags)
    await signalled
    await worker.stop()
    // The app may hold timers or sockets of its own.
    process.exit(0)
  })
}
