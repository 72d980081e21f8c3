import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import type { Profiler } from 'node:inspector'
import pg from 'pg'
import { createScratchDatabase } from '../src/local/scratch-database.js'
import { Child } from './child.js'
import type { Delay } from './measure/delay.js'
import { Queues } from './measure/queues.js'
import { inCheckout } from './paths.js'
import type { Commands, WorkerCommands } from './programs/expose.js'
import type { Contender, Scenario } from './scenario.js'
import type { Stage } from './stage.js'
import { type Tuning, tuningOf } from './tuning.js'

/** A contender at work: its own database, queues and worker processes, which last for all rounds of a scenario. */
export class Entrant {
  readonly workers: Child<WorkerCommands>[] = []
  readonly queues: Queues
  /** The environment of its processes. */
  env: NodeJS.ProcessEnv = {}
  tuning: Tuning
  isServing = false
  /** If set, the first worker is profiled while it serves, and this is called with each profile. */
  onProfile?: (profile: Profiler.Profile) => void
  readonly #undos: (() => Promise<unknown>)[] = []
  #database!: pg.Client

  constructor(
    readonly stage: Stage,
    readonly scenario: Scenario,
    readonly contender: Contender,
    readonly delay: Delay | undefined,
  ) {
    this.queues = new Queues(stage, `reprise-bench.${randomUUID()}`, scenario.queueType ?? 'quorum')
    this.tuning = tuningOf(scenario, contender)
  }

  /** Its tables of replies and of locks, and then the others that it writes. */
  get tables(): [replies: string, locks: string, ...others: string[]] {
    return this.contender.program === 'reprise'
      ? [
          'reprise_data.replies',
          'reprise_data.locks',
          'reprise_data.tickets',
          'reprise_data.ticket_slots',
          'reprise_data.outbox',
          'notes',
        ]
      : ['replies', 'locks', 'tickets', 'ticket_slots']
  }

  async open(): Promise<void> {
    const { program, workers = 1, env } = this.contender
    const { amqpUrl, databaseUrl } = this.stage.servers
    const scratch = await createScratchDatabase(databaseUrl)
    this.#undos.push(() => scratch.drop())
    this.#database = new pg.Client(scratch.url)
    await this.#database.connect()
    this.#undos.push(() => this.#database.end())
    await this.sql(readFileSync(inCheckout('bench/tables.sql'), 'utf8'))
    await this.queues.open()
    this.#undos.push(() => this.queues.close())
    this.env = { ...env, AMQP_URL: amqpUrl, DATABASE_URL: this.delay?.through(scratch.url) ?? scratch.url }
    while (this.workers.length < workers) this.workers.push(await this.spawn(program))
  }

  /** Starts a program that ends with this entrant. */
  async spawn<Own extends Commands>(program: string): Promise<Child<Own>> {
    const child = await Child.start<Own>(program, this.env, this.contender.nodeFlags)
    this.#undos.push(() => child.close())
    return child
  }

  async sql<Row = Record<string, string>>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.#database.query(text, values)).rows
  }

  /** Empties the tables, so that every round starts alike and leaves autovacuum no work in another's round. */
  async empty(): Promise<void> {
    await this.sql(`TRUNCATE ${this.tables.join(', ')}`)
  }

  /** Has the workers consume during `work`, which is told since when they do. */
  async serving<T>(work: (since: number) => Promise<T>): Promise<T> {
    const start = { queue: this.queues.requests, queueType: this.queues.type, ...this.tuning }
    const first = this.workers[0]!
    if (this.onProfile) await first.call('startProfile')
    const times = await Promise.all(this.workers.map((worker) => worker.call('start', start)))
    this.isServing = true
    const result = await this.workers.reduce((watched, worker) => worker.watch(watched), work(Math.min(...times)))
    this.isServing = false
    this.onProfile?.(await first.call('stopProfile'))
    await Promise.all(this.workers.map((worker) => worker.call('stop')))
    return result
  }

  async close(): Promise<void> {
    while (this.#undos.length > 0) await this.#undos.pop()!()
  }
}
