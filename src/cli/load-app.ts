import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { createDataSource } from '../database/data-source.js'
import { SetupError } from '../setup-error.js'
import type { ServeOptions } from '../worker/options.js'

type Exported = Partial<ServeOptions> & { default?: Exported | (() => Exported | Promise<Exported>) }

/**
 * The options that a TypeScript or JavaScript file exports: by name, as its default, or from a default function.
 * Without a file, the bundled operations.
 */
export async function loadApp(file?: string): Promise<ServeOptions> {
  if (file === undefined) {
    const { lockHandlers } = await import('../../handlers/locks/index.js')
    const { ticketHandlers } = await import('../../handlers/tickets/index.js')
    return { dataSource: createDataSource(), handlers: { ...lockHandlers(), ...ticketHandlers() } }
  }
  if (!existsSync(file)) throw new SetupError(`There is no app at ${resolve(file)}. Check --app.`)
  if (/\.[cm]?tsx?$/.test(file)) await loadTypeScript()
  let app = (await import(pathToFileURL(resolve(file)).href)) as Exported
  // Compiled CommonJS has its default export one level further down.
  while (app.default && (!app.handlers || (app.default as Exported).handlers)) {
    app = typeof app.default === 'function' ? await app.default() : app.default
  }
  if (!app.handlers) throw new SetupError(`${file} must export "handlers", or a default of { handlers, dataSource }.`)
  // `export const dataSource = new DataSource(…).initialize()` is a promise.
  const dataSource = await Promise.resolve(app.dataSource ?? createDataSource())
  if (typeof dataSource.createQueryRunner !== 'function') {
    throw new SetupError(`The "dataSource" of ${file} must be a DataSource. Pass its options to createDataSource().`)
  }
  return { ...app, handlers: app.handlers, dataSource }
}

/** An app's files may be ES modules or CommonJS. */
async function loadTypeScript(): Promise<void> {
  const [modules, commonJs] = await Promise.all([import('tsx/esm/api'), import('tsx/cjs/api')])
  modules.register()
  commonJs.register()
}
