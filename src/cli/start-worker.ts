import { migrate } from '../store/schema.js'
import { createLogger } from '../core/logger.js'
import { setting } from '../core/settings.js'
import { unlessLate } from '../core/timeout.js'
import { guardAgainstFreezing } from '../worker/freeze-guard.js'
import { serve } from '../worker/serve.js'
import { limitHeapGrowth } from './heap.js'
import { loadApp } from './load-app.js'
import { refuseUnusedFlags, type SettingFlags } from './unused-flags.js'

export interface WorkerFlags extends SettingFlags {
  /** The app's file. Default: the bundled operations. */
  app?: string | undefined
  /** Default true. */
  migrate?: boolean
}

/** Loads an app, migrates and serves. Its `stop` also closes the DataSource. */
export async function startWorker(flags: WorkerFlags): Promise<{ stop(): Promise<void> }> {
  limitHeapGrowth()
  const app = await loadApp(flags.app)
  refuseUnusedFlags(flags, app)
  const { dataSource, logger = createLogger() } = app
  const applied = flags.migrate === false ? [] : await migrate(dataSource, { replyTable: app.replyTable })
  if (applied.length > 0) logger.info({ migrations: applied.length }, 'Migrated')
  guardAgainstFreezing(setting('freezeLimit'))
  const worker = await serve({ ...app, logger })
  return {
    async stop() {
      logger.info({}, 'Stopping once the started requests are finished')
      await worker.stop()
      // The pool waits for its connections, and one to a server that is gone may never close.
      await unlessLate(1000, dataSource.destroy())
      logger.info({}, 'Stopped')
    },
  }
}
