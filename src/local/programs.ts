import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { postgresAccount } from './account.js'

/** A server's programs. `bin` is the folder through which they were found. */
export interface Found {
  bin: string
}

/** How to find one server's programs, and what its packages are called. */
export interface Programs<T extends Found = Found> {
  name: string
  packages: { conda: string; apt: string; brew: string }
  /** The folders in which a system-wide installation may have its programs, the likeliest first. */
  systemFolders(): string[]
  /** The programs, if `bin` leads to a set that can run. */
  findIn(bin: string): T | undefined
}

const OLDEST_POSTGRES = 14
const BREW_FOLDERS = ['/opt/homebrew/opt', '/usr/local/opt', '/home/linuxbrew/.linuxbrew/opt']

const pathFolders = (): string[] => (process.env.PATH ?? '').split(delimiter).filter(Boolean)

/** The path of a program in the first of these folders that has it. */
export const which = (program: string, folders = pathFolders()): string | undefined =>
  folders.map((folder) => resolve(folder, program)).find((path) => existsSync(path))

/** The `bin` of each version that is installed in `parent`, newest first. */
function versions(parent: string, name: RegExp): string[] {
  const names = existsSync(parent) ? readdirSync(parent).filter((each) => name.test(each)) : []
  return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((each) => join(parent, each, 'bin'))
}

const brewed = (name: RegExp): string[] => BREW_FOLDERS.flatMap((parent) => versions(parent, name))

/** Finds the folder of `postgres`, `initdb` and the client programs. */
export const postgresPrograms: Programs = {
  name: 'PostgreSQL',
  packages: { conda: 'postgresql=18', apt: 'postgresql', brew: 'postgresql@18' },
  systemFolders: () => [
    ...pathFolders(),
    ...versions('/usr/lib/postgresql', /^\d+$/),
    ...versions('/usr', /^pgsql-\d+$/),
    ...brewed(/^postgresql(@\d+)?$/),
  ],
  findIn(folder) {
    const postgres = which('postgres', [folder])
    if (!postgres) return undefined
    const bin = dirname(realpathSync(postgres))
    // Asked as the account that would run it, for which programs under root's home are out of reach.
    const { stdout } = spawnSync(join(bin, 'postgres'), ['--version'], { ...postgresAccount(), cwd: '/' })
    const major = Number(/\d+/.exec(String(stdout)))
    return major >= OLDEST_POSTGRES && which('initdb', [bin]) ? { bin } : undefined
  },
}

/** Finds the folder of RabbitMQ's own scripts, and that of `erl` and `epmd`. */
export const rabbitPrograms: Programs<Found & { sbin: string; erlang: string }> = {
  name: 'RabbitMQ',
  packages: { conda: 'rabbitmq-server=4.2', apt: 'rabbitmq-server', brew: 'rabbitmq' },
  systemFolders: () => [...pathFolders(), '/usr/sbin', ...BREW_FOLDERS.map((parent) => join(parent, 'rabbitmq/sbin'))],
  findIn(bin) {
    if (!which('rabbitmq-server', [bin])) return undefined
    // What packages put on the PATH is a wrapper that switches to the system's account and folders.
    const unwrapped = ['../lib/rabbitmq/bin', '../lib/rabbitmq/sbin', '.'].map((path) => join(bin, path))
    const server = which('rabbitmq-server', unwrapped)
    const epmd = which('epmd', [bin, ...brewed(/^erlang(@\d+)?$/), ...pathFolders()])
    return server && epmd ? { bin: resolve(bin), sbin: dirname(server), erlang: dirname(epmd) } : undefined
  },
}

/** The first set of programs in these folders. */
export function findPrograms<T extends Found>(
  programs: Programs<T>,
  folders = programs.systemFolders(),
): T | undefined {
  for (const folder of folders) {
    const found = programs.findIn(folder)
    if (found) return found
  }
  return undefined
}
