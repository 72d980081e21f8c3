import { existsSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { checkOptions } from '../core/check-options.js'
import { createDataSource } from '../postgres/data-source.js'
import { describeError, SetupError } from '../core/setup-error.js'
import { SERVE_OPTIONS, type ServeOptions } from '../worker/options.js'

type Options = Partial<ServeOptions>
type Exports = Options & { default?: Options | (() => Options | Promise<Options>) }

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
  const app = await optionsIn(file, await exportsOf(file))
  if (!app?.handlers) throw new SetupError(`${file} must export "handlers", or a default of { handlers, dataSource }.`)
  try {
    checkOptions(file, app, SERVE_OPTIONS)
  } catch (error) {
    throw new SetupError(describeError(error))
  }
  // `export const dataSource = new DataSource(…).initialize()` is a promise.
  const dataSource = await Promise.resolve(app.dataSource ?? createDataSource())
  if (typeof dataSource.createQueryRunner !== 'function') {
    throw new SetupError(`The "dataSource" of ${file} must be a DataSource. Pass its options to createDataSource().`)
  }
  return { ...app, handlers: app.handlers, dataSource }
}

/** A file's exports, in the same shape for an ES module and for CommonJS. */
async function exportsOf(file: string): Promise<Exports> {
  if (/\.[cm]?tsx?$/.test(file)) await loadTypeScript()
  const path = realpathSync(file)
  const namespace = (await import(pathToFileURL(path).href)) as Exports
  // Node presents `module.exports` as the default export, and finds only some of its names.
  const commonJs = createRequire(import.meta.url).cache[path]?.exports as Exports | undefined
  return typeof commonJs === 'function' ? { default: commonJs } : (commonJs ?? namespace)
}

/** An app's files may be ES modules or CommonJS. */
async function loadTypeScript(): Promise<void> {
  const [modules, commonJs] = await Promise.all([import('tsx/esm/api'), import('tsx/cjs/api')])
  modules.register()
  commonJs.register()
}

/** A default export is all options. Among named exports, those that are no options are the module's own business. */
async function optionsIn(file: string, exports: Exports): Promise<Options | undefined> {
  const { default: main, ...named } = exports
  const byName = Object.entries(named).filter(([name]) => Object.hasOwn(SERVE_OPTIONS, name))
  if (named.handlers && !(main as Options | undefined)?.handlers) {
    refuseMisspellings(file, Object.keys(named))
    return Object.fromEntries(byName)
  }
  const options = await (typeof main === 'function' ? main() : main)
  const [ignored] = byName.find(([name]) => options?.handlers && !(name in options)) ?? []
  if (ignored)
    throw new SetupError(`${file} exports "${ignored}", but its default export has the options. Add it there.`)
  return options
}

function refuseMisspellings(file: string, names: string[]): void {
  const absent = Object.keys(SERVE_OPTIONS).filter((option) => !names.includes(option))
  // A class or a CONSTANT is not meant as an option.
  for (const name of names.filter((each) => /^[a-z]/.test(each))) {
    const meant = absent.find((option) => isOneSlipApart(letters(name), letters(option)))
    if (!meant) continue
    throw new SetupError(`${file} exports "${name}", which is no option. Call it "${meant}", or something less alike.`)
  }
}

/** A name without its case, its underscores and its unit. */
const letters = (name: string): string => name.toLowerCase().replace(/_|ms$/g, '')

/** Whether two words differ at most by one letter added, dropped or changed, or by two that are swapped. */
function isOneSlipApart(a: string, b: string): boolean {
  if (a && a[0] === b[0]) return isOneSlipApart(a.slice(1), b.slice(1))
  const swapped = a.charAt(1) + a.charAt(0) + a.slice(2)
  return a.slice(1) === b || a === b.slice(1) || a.slice(1) === b.slice(1) || swapped === b
}
