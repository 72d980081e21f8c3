import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { SetupError } from '../core/setup-error.js'
import { atDeath } from './at-death.js'
import { markHolder } from './process-lock.js'

const START_MS = 120_000
const BUSY_MS = 15_000
const STOP_MS = 30_000

/** How to run a server program. */
export interface DaemonSpec {
  name: string
  command: string
  args: string[]
  options: Pick<SpawnOptions, 'env' | 'cwd' | 'uid' | 'gid'>
  /** An open file that the program inherits as descriptor 3. */
  inherit?: number
  logFile: string
  /** Where its process is recorded, for `holderOf`. */
  pidFile?: string
  /** What the program logs once it serves. */
  ready: RegExp
  /** What it logs while the processes of a crashed predecessor have yet to end. */
  busy?: RegExp
  /** The signal for an orderly stop. */
  stopSignal: NodeJS.Signals
  /** The quickest signal that leaves nothing behind and harms no data that is kept. Also sent when we die. */
  abortSignal: 'QUIT' | 'KILL' | 'TERM'
}

/** A server program as a child process, which never outlives this process and never keeps it alive. */
export class Daemon {
  #child: ChildProcess | undefined

  constructor(private readonly spec: DaemonSpec) {}

  /** The process id, while it runs. */
  get pid(): number | undefined {
    return this.#child?.pid
  }

  /** Resolves once the server serves. @throws SetupError with the end of its log if it does not. */
  async start(): Promise<void> {
    if (this.#child) return
    const { name, logFile, busy } = this.spec
    const deadline = Date.now() + BUSY_MS
    while (!(await this.#attempt())) {
      const log = readFileSync(logFile, 'utf8').trim()
      if (!busy?.test(log) || Date.now() > deadline) {
        throw new SetupError(`${name} did not start. Its log ends:\n${log.split('\n').slice(-25).join('\n')}`)
      }
      await sleep(100)
    }
  }

  /** Stops the server in order, or kills it if that takes too long. */
  async stop(): Promise<void> {
    const deadline = setTimeout(() => void this.kill(), STOP_MS)
    await this.#end(this.spec.stopSignal)
    clearTimeout(deadline)
  }

  /** Ends the server at once, for when its data no longer matters. */
  abort(): Promise<void> {
    return this.#end(`SIG${this.spec.abortSignal}`)
  }

  /** Crashes the server with SIGKILL. */
  kill(): Promise<void> {
    return this.#end('SIGKILL')
  }

  async #attempt(): Promise<boolean> {
    await once(this.#spawn(), 'spawn')
    const deadline = Date.now() + START_MS
    while (this.#child && Date.now() < deadline) {
      if (this.spec.ready.test(readFileSync(this.spec.logFile, 'utf8'))) return true
      await sleep(25)
    }
    await this.kill()
    return false
  }

  #spawn(): ChildProcess {
    const { command, args, options, inherit, logFile, pidFile, abortSignal } = this.spec
    const log = openSync(logFile, 'w', 0o600)
    // In a process group of its own, so that Ctrl-C reaches only us and we choose the order of stopping.
    const child = spawn(command, args, { ...options, detached: true, stdio: ['ignore', log, log, inherit ?? 'ignore'] })
    closeSync(log)
    if (child.pid === undefined) return child
    const cancel = atDeath('kill -s "$1" "$2"; kill -s CONT "$2"', abortSignal, String(child.pid))
    if (pidFile) markHolder(pidFile, child.pid)
    child.unref()
    this.#child = child
    return child.once('exit', () => {
      this.#child = undefined
      cancel()
    })
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    const child = this.#child
    if (!child) return
    child.ref()
    child.kill(signal)
    child.kill('SIGCONT')
    await once(child, 'exit')
  }
}
