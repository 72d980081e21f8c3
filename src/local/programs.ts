import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { postgresAccount } from './account.js'

/** How to find one server's programs, and what its packages are called. */
export interface Programs<Found> {
  name: string
  packages: { conda: string; apt: string; brew: string }
  /** The folders in which a system-wide installation may have its programs, the likeliest first. */
  systemFolders(): string[]
  /** The programs, if `bin` leads to a set that can run. */
  findIn(bin: string): Found | undefined
}

const BREW_FOLDERS = ['/opt/homebrew/opt', '/usr/local/opt', '/home/linuxbrew/.linuxbrew/opt']

const pathFolders = (): string[] => (process.env.PATH ?? '').split(delimiter).filter(Boolean)

/** The path of a program in the first of these folders that has it. */
export const which = (program: string, folders = pathFolders()): string | undefined =>
  folders.map((folder) => join(folder, program)).find((path) => existsSync(path))

/** The `bin` of each version that is installed in `parent`, newest first. */
function versions(parent: string, name: RegExp): string[] {
  const names = existsSync(parent) ? readdirSync(parent).filter((each) => name.test(each)) : []
  return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).map((each) => join(parent, each, 'bin'))
}

/** Finds the folder of `postgres`, `initdb` and the client programs. */
export const postgresPrograms: Programs<string> = {
  name: 'PostgreSQL',
  packages: { conda: 'postgresql=18', apt: 'postgresql', brew: 'postgresql@18' },
  systemFolders: () => [
    ...pathFolders(),
    ...versions('/usr/lib/postgresql', /^\d+$/),
    ...versions('/usr', /^pgsql-\d+$/),
    ...BREW_FOLDERS.flatMap((parent) => versions(parent, /^postgresql(@\d+)?$/)),
  ],
  findIn(bin) {
    const postgres = which('postgres', [bin])
    if (!postgres || !which('initdb', [bin])) return undefined
    // Programs under root's home are out of reach for the account that would run them.
    const real = realpathSync(postgres)
    return spawnSync(real, ['--version'], { ...postgresAccount(), cwd: '/' }).status === 0 ? dirname(real) : undefined
  },
}

/** Finds the folder of RabbitMQ's own scripts, and that of `erl` and `epmd`. */
export const rabbitPrograms: Programs<{ sbin: string; erlang: string }> = {
  name: 'RabbitMQ',
  packages: { conda: 'rabbitmq-server=4.2', apt: 'rabbitmq-server', brew: 'rabbitmq' },
  systemFolders: () => [...pathFolders(), '/usr/sbin', ...BREW_FOLDERS.map((parent) => join(parent, 'rabbitmq/sbin'))],
  findIn(bin) {
    if (!which('rabbitmq-server', [bin])) return undefined
    // What packages put on the PATH is a wrapper that switches to the system's account and folders.
    const unwrapped = ['../lib/rabbitmq/bin', '../lib/rabbitmq/sbin', '.'].map((path) => join(bin, path))
    const server = which('rabbitmq-server', unwrapped)
    const epmd = which('epmd', [
      bin,
      ...BREW_FOLDERS.flatMap((parent) => versions(parent, /^erlang(@\d+)?$/)),
      ...pathFolders(),
    ])
    return server && epmd ? { sbin: dirname(server), erlang: dirname(epmd) } : undefined
  },
}
