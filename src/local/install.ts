import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { describeError, SetupError } from '../setup-error.js'
import { isRoot } from './account.js'
import { tryLock } from './process-lock.js'
import { type Programs, which } from './programs.js'

/** Receives one line of progress. */
export type Log = (line: string) => void

/** Finds a server's programs, and installs them if there are none. @throws SetupError that says what to install. */
export async function locate<Found>(programs: Programs<Found>, log: Log = console.error): Promise<Found> {
  if (process.platform === 'win32') {
    throw new SetupError('Private servers need Linux, macOS or WSL. Set AMQP_URL and DATABASE_URL to use others.')
  }
  const route = process.env.REPRISE_SERVERS?.trim()
  if (route && route !== 'conda' && route !== 'system') {
    throw new SetupError(`REPRISE_SERVERS is wrong: "${route}" is not one of conda, system.`)
  }
  const installed = route === 'conda' ? undefined : findInstalled(programs)
  if (installed) return installed

  const failures: string[] = []
  for (const install of route ? [installers[route as keyof typeof installers]] : Object.values(installers)) {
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
      'Do one of these and try again:',
      `  install micromamba, mamba or conda, with which Reprise fetches ${conda} without root`,
      `  sudo apt-get install ${apt}`,
      `  brew install ${brew}`,
      '  set AMQP_URL and DATABASE_URL to servers that you have',
    ].join('\n'),
  )
}

const installers = { conda: fromConda, system: fromSystem }

function findInstalled<Found>(programs: Programs<Found>): Found | undefined {
  for (const folder of programs.systemFolders()) {
    const found = programs.findIn(folder)
    if (found) return found
  }
  return undefined
}

function cacheFolder(): string {
  const { REPRISE_CACHE_DIR, XDG_CACHE_HOME } = process.env
  if (REPRISE_CACHE_DIR) return resolve(REPRISE_CACHE_DIR)
  // Root's home is closed to the account that runs PostgreSQL.
  return join(isRoot() ? '/var/cache' : XDG_CACHE_HOME || join(homedir(), '.cache'), 'reprise')
}

async function fromConda<Found>(programs: Programs<Found>, log: Log): Promise<Found> {
  const spec = programs.packages.conda
  const cache = cacheFolder()
  const prefix = join(cache, spec.replace('=', '-'))
  const complete = join(prefix, '.complete')
  if (!existsSync(complete)) {
    const tool = ['micromamba', 'mamba', 'conda'].find((name) => which(name))
    if (!tool) throw new Error('There is no micromamba, mamba or conda on the PATH.')
    log(`Installing ${programs.name} (${spec}) from conda-forge into ${prefix}`)
    mkdirSync(cache, { recursive: true })
    let unlock
    while (!(unlock = tryLock(`${prefix}.lock`))) await sleep(200)
    try {
      if (!existsSync(complete)) {
        rmSync(prefix, { recursive: true, force: true })
        await run([
          tool,
          'create',
          '--yes',
          '--quiet',
          '--prefix',
          prefix,
          '--override-channels',
          '--channel',
          'conda-forge',
          spec,
        ])
        writeFileSync(complete, '')
      }
    } finally {
      unlock()
    }
  }
  const found = programs.findIn(join(prefix, 'bin'))
  if (found) return found
  throw new Error(
    `The programs in ${prefix} do not run. Delete it, or set REPRISE_CACHE_DIR to a folder that all users can read.`,
  )
}

async function fromSystem<Found>(programs: Programs<Found>, log: Log): Promise<Found> {
  const commands = systemCommands(programs.packages)
  const shown = commands.map((command) => command.join(' ')).join(' && ')
  if (process.stdin.isTTY && !(await agreed(`${programs.name} is missing. Run "${shown}"? [y/N] `))) {
    throw new Error(`You declined "${shown}".`)
  }
  log(`Installing ${programs.name}: ${shown}`)
  for (const command of commands) await run(command)
  const found = findInstalled(programs)
  if (found) return found
  throw new Error(`"${shown}" succeeded, but its programs were not found. Put them on the PATH.`)
}

function systemCommands({ apt, brew }: Programs<unknown>['packages']): string[][] {
  if (which('apt-get')) {
    if (!isRoot() && !which('sudo')) throw new Error('apt-get needs root, and there is no sudo.')
    const sudo = isRoot() ? [] : process.stdin.isTTY ? ['sudo'] : ['sudo', '--non-interactive']
    return [
      [...sudo, 'apt-get', 'update'],
      [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', 'install', '--yes', '--no-install-recommends', apt],
    ]
  }
  if (which('brew')) return [['brew', 'install', brew]]
  throw new Error('There is no apt-get or brew on the PATH.')
}

async function agreed(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false })
  const answer = await terminal.question(question)
  terminal.close()
  return /^y(es)?$/i.test(answer.trim())
}

async function run([command = '', ...args]: string[]): Promise<void> {
  const child = spawn(command, args, { stdio: ['ignore', process.stderr, process.stderr] })
  await once(child, 'exit')
  if (child.exitCode !== 0) throw new Error(`"${command} ${args.join(' ')}" failed; its output is above.`)
}
