import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describeError, SetupError } from '../core/setup-error.js'
import { installFromConda, installFromSystem, type Log } from './install.js'
import { findPrograms, type Found, type Programs } from './programs.js'

export interface LocateOptions {
  /** Keeps the data in this folder. By default it goes to a temporary one, which `close()` removes. */
  dir?: string
  /** Told what is being installed. Default: standard error. */
  log?: Log
}

const ROUTES = { conda: installFromConda, system: installFromSystem }

/** Finds a server's programs, and installs them if there are none. @throws SetupError that says what to install. */
export async function locate<T extends Found>(programs: Programs<T>, options: LocateOptions = {}): Promise<T> {
  if (process.platform === 'win32') {
    throw new SetupError('Private servers need Linux, macOS or WSL. Set AMQP_URL and DATABASE_URL to use others.')
  }
  const { dir, log = console.error } = options
  const route = forcedRoute()
  if (!dir) return findOrInstall(programs, route, log)

  // Data stays with the programs that wrote it, for another version that has been installed since cannot read it.
  const note = join(dir, 'programs')
  const earlier = !route && existsSync(note) && programs.findIn(readFileSync(note, 'utf8'))
  const found = earlier || (await findOrInstall(programs, route, log))
  mkdirSync(dir, { recursive: true, mode: 0o700 })
  if (!existsSync(note)) writeFileSync(note, found.bin)
  return found
}

function forcedRoute(): keyof typeof ROUTES | undefined {
  const route = process.env.REPRISE_SERVERS?.trim() || undefined
  if (route === undefined || route === 'conda' || route === 'system') return route
  throw new SetupError(`REPRISE_SERVERS is wrong: "${route}" is not one of conda, system.`)
}

async function findOrInstall<T extends Found>(
  programs: Programs<T>,
  route: keyof typeof ROUTES | undefined,
  log: Log,
): Promise<T> {
  const installed = route !== 'conda' && findPrograms(programs)
  if (installed) return installed

  const failures: string[] = []
  for (const install of route ? [ROUTES[route]] : Object.values(ROUTES)) {
    try {
      return await install(programs, log)
    } catch (error) {
      failures.push(`  ${describeError(error)}`)
    }
  }
  const { conda, apt, brew } = programs.packages
  throw new SetupError(
    [
      `${programs.name} is needed, and could not be installed:`,
      ...failures,
      `Do one of these and try again${route ? ', without REPRISE_SERVERS' : ''}:`,
      `  install micromamba, mamba or conda, with which Reprise fetches ${conda} without root`,
      `  sudo apt-get install ${apt}`,
      `  brew install ${brew}`,
      '  set AMQP_URL and DATABASE_URL to servers that you have',
    ].join('\n'),
  )
}
