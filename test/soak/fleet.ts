import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { atDeath } from '../../src/local/at-death.js'
import { startCli } from '../support/cli.js'
import { TcpProxy } from '../support/proxy.js'
import { until } from '../support/until.js'
import type { Recorder } from './history.js'

const APP = fileURLToPath(new URL('app.ts', import.meta.url))
const PATIENCE_MS = 60_000

/** A worker's place: its own way to each server, and the `reprise worker` that uses them at present. */
export class Post {
  #running?: ReturnType<typeof startCli>
  #leaving = false

  private constructor(
    readonly database: TcpProxy,
    readonly broker: TcpProxy,
    private readonly env: object,
    private readonly recorder: Recorder,
    private readonly logFile: string,
  ) {}

  static async open(env: { DATABASE_URL: string; AMQP_URL: string }, recorder: Recorder, logFile: string) {
    const [database, broker] = await Promise.all([TcpProxy.start(env.DATABASE_URL), TcpProxy.start(env.AMQP_URL)])
    return new Post(database, broker, { ...env, DATABASE_URL: database.url, AMQP_URL: broker.url }, recorder, logFile)
  }

  /** Resolves once the worker is serving. */
  async start(): Promise<void> {
    const running = (this.#running = startCli(['worker', '--app', APP], { env: this.env }))
    const { process: child } = running
    this.#leaving = false
    const forget = atDeath('kill -s KILL "$1"', String(child.pid))
    createInterface(child.stdout).on('line', (line) => {
      const [, live, resident] = /^weight (\S+) (\S+)$/.exec(line) ?? []
      if (live) this.recorder.record({ kind: 'memory', heapMb: Number(live), residentMb: Number(resident) })
      else appendFileSync(this.logFile, `${line}\n`)
    })
    child.stderr.on('data', (text) => appendFileSync(this.logFile, text))
    void running.exited.then((code) => {
      forget()
      if (!this.#leaving) this.#complain(`ended with ${code}: ${running.output().slice(-400)}`)
    })
    const serving = () => {
      if (child.exitCode !== null) throw new Error(`A worker did not start: ${running.output()}`)
      return running.text.stdout.includes('"Serving"')
    }
    await until(serving, { timeoutMs: PATIENCE_MS, what: 'a worker to start' })
  }

  signal(name: 'SIGSTOP' | 'SIGCONT'): void {
    this.#running!.process.kill(name)
  }

  async kill(): Promise<void> {
    this.#leaving = true
    await this.#running?.stop('SIGKILL')
  }

  /** Asks the worker to finish and exit. */
  async terminate(): Promise<void> {
    this.#leaving = true
    const overdue = setTimeout(() => void this.kill(), PATIENCE_MS)
    const code = await this.#running!.stop('SIGTERM')
    clearTimeout(overdue)
    if (code !== 0) this.#complain(`answered SIGTERM with ${code}`)
  }

  async close(): Promise<void> {
    await this.kill()
    await Promise.all([this.database.close(), this.broker.close()])
  }

  #complain(what: string): void {
    this.recorder.record({ kind: 'exit', how: `The worker of ${this.logFile} ${what}` })
  }
}
