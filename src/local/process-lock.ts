import { spawnSync } from 'node:child_process'
import { readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs'

/** Names a living process by its id and start time, since the id alone is reused after a crash or a reboot. */
function identify(pid: number): string | undefined {
  if (process.platform !== 'linux') {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' }
    const started = spawnSync('ps', ['-o', 'lstart=', '-p', String(pid)], { env, encoding: 'utf8' }).stdout?.trim()
    return started ? `${pid} ${started}` : undefined
  }
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
  const [state, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return state === 'Z' ? undefined : `${pid} ${fields[18]}`
}

/** The id of the process that holds the lock at `path`, if it still lives. */
export function holderOf(path: string): number | undefined {
  try {
    const holder = readlinkSync(path)
    const pid = Number.parseInt(holder)
    return identify(pid) === holder ? pid : undefined
  } catch {
    return undefined
  }
}

/** Makes `holderOf(path)` name this child process for as long as it lives. */
export function markHolder(path: string, pid: number): void {
  rmSync(path, { force: true })
  symlinkSync(identify(pid) ?? 'ended', path)
}

/** Takes the lock at `path`, also from a dead holder, and returns its release; or nothing while it is held. */
export function tryLock(path: string): (() => void) | undefined {
  const release = (): void => rmSync(path, { force: true })
  try {
    // A link appears together with its content, which a file does not.
    symlinkSync(identify(process.pid) ?? '', path)
    return release
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
  }
  if (holderOf(path)) return undefined
  release()
  return tryLock(path)
}
