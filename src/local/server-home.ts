import { randomBytes, randomInt } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import getPort from 'get-port'
import { SetupError } from '../core/setup-error.js'
import { atDeath } from './at-death.js'
import { holderOf } from './process-lock.js'

const VACATE_MS = 30_000

/** The only address that private servers listen on. */
export const LOOPBACK = '127.0.0.1'

/** The folder of one private server. What it hands out stays the same from run to run, and so do the URLs. */
export class ServerHome {
  readonly dir: string
  readonly temporary: boolean
  readonly #cancelRemoval: (() => void) | undefined

  /** Without `dir`, the folder is a temporary one. */
  constructor(dir: string | undefined) {
    this.temporary = dir === undefined
    this.dir = resolve(dir ?? mkdtempSync(join(tmpdir(), 'reprise-')))
    mkdirSync(this.dir, { recursive: true, mode: 0o700 })
    // The pause lets the server, which is ended at the same moment, finish writing.
    if (this.temporary) this.#cancelRemoval = atDeath('sleep 1; rm -rf "$1"', this.dir)
  }

  get pidFile(): string {
    return this.path('server.pid')
  }

  /** Waits for the server of a run that was killed, which may still be stopping. */
  async vacated(): Promise<void> {
    const deadline = Date.now() + VACATE_MS
    for (let pid; (pid = holderOf(this.pidFile)); await sleep(50)) {
      if (Date.now() > deadline) throw new SetupError(`Process ${pid} is still using ${this.dir}. Stop it first.`)
    }
  }

  path(name: string): string {
    return join(this.dir, name)
  }

  /** Writes a file that only its owner can read, whole or not at all, and returns its path. */
  write(name: string, content: string): string {
    writeFileSync(this.path(`${name}.new`), content, { mode: 0o600 })
    renameSync(this.path(`${name}.new`), this.path(name))
    return this.path(name)
  }

  /** A random text, made on first use. */
  secret(name: string): string {
    if (!this.#read(name)) this.write(name, randomBytes(16).toString('hex'))
    return this.#read(name)
  }

  /** A free port: last time's, if possible. */
  async port(name: string): Promise<number> {
    // Below the range of outgoing connections, one of which could otherwise take the port during a restart.
    const candidates = Array.from({ length: 20 }, () => randomInt(10_000, 32_000))
    const last = Number(this.#read(name))
    const port = await getPort({ host: LOOPBACK, port: last ? [last, ...candidates] : candidates })
    this.write(name, String(port))
    return port
  }

  /** Removes the folder if it is a temporary one. */
  async leave(): Promise<void> {
    if (this.temporary) await rm(this.dir, { recursive: true, force: true, maxRetries: 5 })
    this.#cancelRemoval?.()
  }

  #read(name: string): string {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), 'utf8') : ''
  }
}
