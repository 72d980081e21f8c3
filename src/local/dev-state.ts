import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { SetupError } from '../core/setup-error.js'
import { holderOf, tryLock } from './process-lock.js'

/** Where the two servers are. */
export interface ServerUrls {
  amqpUrl: string
  databaseUrl: string
}

/** The folder of one `reprise dev`, held for as long as it runs. */
export interface DevFolder {
  dir: string
  /** Lets other commands find these servers. */
  announce(urls: ServerUrls): void
  release(): void
}

function pathsIn(folder: string): { dir: string; lock: string; state: string } {
  const dir = resolve(folder, '.reprise')
  return { dir, lock: join(dir, 'dev.lock'), state: join(dir, 'servers.json') }
}

/** The servers of the nearest `reprise dev` that is running in this folder or above it, once they are up. */
export function findDevServers(folder = process.cwd()): ServerUrls | undefined {
  const { lock, state } = pathsIn(folder)
  if (!holderOf(lock)) return dirname(folder) === folder ? undefined : findDevServers(dirname(folder))
  // A file that another user left in a shared parent such as /tmp must not decide where requests go.
  const isOurs = statSync(state, { throwIfNoEntry: false })?.uid === process.getuid?.()
  return isOurs ? (JSON.parse(readFileSync(state, 'utf8')) as ServerUrls) : undefined
}

/** Makes or reopens `.reprise` in this folder. @throws SetupError if another `reprise dev` is using it. */
export function claimDevFolder(folder = process.cwd()): DevFolder {
  const { dir, lock, state } = pathsIn(folder)
  mkdirSync(dir, { recursive: true, mode: 0o700 })
  const unlock = tryLock(lock)
  if (!unlock) {
    throw new SetupError(
      `"reprise dev" is already running in this folder, as process ${holderOf(lock)}. Use that one, or stop it first.`,
    )
  }
  const withdraw = (): void => rmSync(state, { force: true })
  withdraw()
  writeFileSync(join(dir, '.gitignore'), '*\n')
  return {
    dir,
    announce({ amqpUrl, databaseUrl }) {
      writeFileSync(`${state}.new`, JSON.stringify({ amqpUrl, databaseUrl }), { mode: 0o600 })
      renameSync(`${state}.new`, state)
    },
    release() {
      withdraw()
      unlock()
    },
  }
}
