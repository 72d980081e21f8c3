import { once } from 'node:events'
import type { Command } from 'commander'
import { type SettingName, settings } from '../core/settings.js'
import { withSettings } from './setting-flags.js'
import type { WorkerFlags } from './start-worker.js'
import { stopSignal } from './stop-signal.js'

/** `reprise worker` */
export function define(command: Command): void {
  command
    .option('--app <file>', 'serve the handlers that this TypeScript or JavaScript file exports, not the bundled ones')
    .option('--no-migrate', "leave Reprise's tables as they are")
  withSettings(command, ...(Object.keys(settings) as SettingName[])).action(async (flags: WorkerFlags) => {
    const signalled = once(stopSignal(), 'abort')
    const { startWorker } = await import('./start-worker.js')
    const worker = await startWorker(flags)
    await signalled
    await worker.stop()
    // The app may hold timers or sockets of its own.
    process.exit(0)
  })
}
