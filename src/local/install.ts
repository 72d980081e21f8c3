import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { isRoot } from './account.js'
import { tryLock } from './process-lock.js'
import { findPrograms, type Found, type Programs, which } from './programs.js'

/** Receives one line of progress. */
export type Log = (line: string) => void

// Debian starts a server when it is installed, RabbitMQ on all interfaces. We want only its programs, and
// policy-rc.d is the way to say so. Ours forbids nothing outside this script, even if it were left behind.
const APT_INSTALL = `
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
  trap 'rm -f $policy' EXIT
  trap 'exit 130' INT TERM HUP
  printf '#!/bin/sh\\n[ -z "$REPRISE_INSTALLING" ] || exit 101\\n' > $policy
  chmod 755 $policy
fi
export REPRISE_INSTALLING=1 DEBIAN_FRONTEND=noninteractive PATH="$PATH:/usr/sbin:/sbin"
[ -e "/etc/init.d/$1" ] || is_new=1
apt-get -qq update
apt-get -qq install --no-install-recommends "$1" || exit
[ -z "$is_new" ] || update-rc.d "$1" disable || true
`

function cacheFolder(): string {
  const { REPRISE_CACHE_DIR, XDG_CACHE_HOME } = process.env
  if (REPRISE_CACHE_DIR) return resolve(REPRISE_CACHE_DIR)
  // Root's home is closed to the account that runs PostgreSQL.
  return join(isRoot() ? '/var/cache' : XDG_CACHE_HOME || join(homedir(), '.cache'), 'reprise')
}

/** A server's programs from the cache folder, fetched from conda-forge the first time. Needs no root. */
export async function installFromConda<T extends Found>(programs: Programs<T>, log: Log): Promise<T> {
  const spec = programs.packages.conda
  const cache = cacheFolder()
  const prefix = join(cache, spec.replace('=', '-'))
  const complete = join(prefix, '.complete')
  if (!existsSync(complete)) {
    const tool = ['micromamba', 'mamba', 'conda'].find((name) => which(name))
    if (!tool) throw new Error('There is no micromamba, mamba or conda on the PATH.')
    log(`Installing ${programs.name} (${spec}) from conda-forge into ${prefix}`)
    await run(`Creating ${cache}`, ['mkdir', '-p', cache])
    let unlock
    while (!(unlock = tryLock(`${prefix}.lock`))) await sleep(200)
    try {
      if (!existsSync(complete)) {
        rmSync(prefix, { recursive: true, force: true })
        await run(tool, [tool, 'create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec])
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

/** Installs a server for the whole system, with apt-get or brew. On a terminal it asks first. */
export async function installFromSystem<T extends Found>(programs: Programs<T>, log: Log): Promise<T> {
  const [shown, command] = systemCommand(programs)
  if (process.stdin.isTTY && !(await agreed(`${programs.name} is missing. Run "${shown}"? [y/N] `))) {
    throw new Error(`You declined "${shown}".`)
  }
  log(`Installing ${programs.name}: ${shown}`)
  await run(`"${shown}"`, command)
  const found = findPrograms(programs)
  if (found) return found
  throw new Error(`"${shown}" succeeded, but gave no programs that are recent enough and can be found on the PATH.`)
}

function systemCommand({ packages: { apt, brew } }: Programs): [shown: string, command: string[]] {
  if (which('apt-get')) {
    const command = ['/bin/sh', '-c', APT_INSTALL, 'sh', apt]
    if (isRoot()) return [`apt-get install ${apt}`, command]
    const sudo = process.stdin.isTTY ? ['sudo'] : ['sudo', '--non-interactive']
    if (which('sudo')) return [`sudo apt-get install ${apt}`, [...sudo, ...command]]
    if (!which('brew')) throw new Error('apt-get needs root, and there is no sudo.')
  }
  if (which('brew')) return [`brew install ${brew}`, ['brew', 'install', brew]]
  throw new Error('There is no apt-get or brew on the PATH.')
}

async function agreed(question: string): Promise<boolean> {
  process.stderr.write(question)
  const lines = createInterface({ input: process.stdin })
  const { value = '' } = (await lines[Symbol.asyncIterator]().next()) as { value?: string }
  lines.close()
  return /^y(es)?$/i.test(value.trim())
}

async function run(what: string, command: string[]): Promise<void> {
  // Under a stricter umask, the account that runs PostgreSQL could not read what root installs.
  const child = spawn('/bin/sh', ['-c', 'umask 022; exec "$@"', 'sh', ...command], { stdio: ['ignore', 2, 2] })
  await once(child, 'exit')
  if (child.exitCode !== 0) throw new Error(`${what} failed; its output is above.`)
}
