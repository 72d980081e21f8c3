import { setTimeout as sleep } from 'node:timers/promises'
import { CallError, type Client, connect, jsonRequest, type Reply } from '../../src/client/index.js'
import type { Recorder } from './history.js'
import type { Random } from './random.js'

export const LOGINS = ['alice', 'bob', 'carol']
/** Of each hundred requests, so many are also sent at once on another connection, and so many again later. */
export const DUPLICATES = { twin: 1, late: 5 }

const PATIENCE_MS = 120_000
const LATE_KEPT = 2000

interface Request {
  id: string
  login: string
  operation: string
  input: object
  ticket?: string
  onBehalfOf?: number
}

/** The resending clients, two connections for each login. All that they send and hear goes into the history. */
export class Callers {
  /** Distinct request ids so far. */
  sent = 0
  /** While set, one-way requests wait for a reply like any other. */
  twoWayOnly = false
  /** Distinct one-way requests so far. Their ids start with `w`. */
  oneWay = 0
  /** One-way copies that the broker has yet to confirm. */
  unconfirmed = 0
  /** Once a request has gone unanswered, the run has failed and need not go on. */
  gaveUp = false
  readonly #clients = new Map<string, Client<any>[]>()
  readonly #late: Request[] = []

  constructor(
    private readonly recorder: Recorder,
    private readonly stopped: AbortSignal,
  ) {}

  async open(amqpUrl: string, queue: string): Promise<void> {
    for (const username of LOGINS) {
      const options = { amqpUrl: Object.assign(new URL(amqpUrl), { username }).href, queue, resendAfterMs: 1500 }
      this.#clients.set(username, [await connect(options), await connect(options)])
    }
  }

  /** Sends a new request, and at random some duplicates. Returns the fields of a successful reply. */
  async call(random: Random, what: Omit<Request, 'id'>): Promise<any> {
    const request = { id: `r${this.sent++}`, ...what }
    const { login: _, ...recorded } = request
    this.recorder.record({ kind: 'request', ...recorded })
    const side = random.below(2)
    const copies = [this.#ask(request, side)]
    if (random.percent(DUPLICATES.twin)) copies.push(this.#ask(request, 1 - side))
    if (random.percent(DUPLICATES.late)) {
      // It takes the place of an earlier request, which is resent now.
      const place = random.below(Math.min(LATE_KEPT, 1 + this.sent / 50))
      const earlier = this.#late[place]
      this.#late[place] = request
      if (earlier) copies.push(this.#ask(earlier, side))
    }
    const [reply] = await Promise.all(copies)
    return reply?.status === 200 ? reply.fields() : undefined
  }

  /** Sends a one-way request, at random twice. */
  async tell(random: Random, login: string, operation: string): Promise<void> {
    if (this.twoWayOnly) return this.call(random, { login, operation, input: {} })
    const id = `w${this.sent++}`
    this.oneWay++
    this.recorder.record({ kind: 'request', id, operation, input: {}, oneWay: true })
    const clients = this.#clients.get(login)!
    const senders = random.percent(DUPLICATES.twin) ? clients : [random.pick(clients)]
    this.unconfirmed++
    await Promise.all(
      senders.map((client) => this.#persist(id, (timeoutMs) => client.send(operation, {}, { id, timeoutMs }))),
    )
    this.unconfirmed--
  }

  async close(): Promise<void> {
    await Promise.all([...this.#clients.values()].flat().map((client) => client.close()))
  }

  #ask({ id, login, operation, input, ticket, onBehalfOf }: Request, side: number): Promise<Reply | undefined> {
    const client = this.#clients.get(login)![side]!
    return this.#persist(id, async (timeoutMs) => {
      const reply = await client.request(jsonRequest(operation, input), { id, ticket, onBehalfOf, timeoutMs })
      const { status, body, headers } = reply
      if (status >= 500) throw new Unsettled(body)
      this.recorder.record({ kind: 'reply', id, status, body, headers })
      return reply
    })
  }

  /** The client resends on silence, 503 and reconnection. A 500 or a missing queue is its caller's to retry. */
  async #persist<T>(id: string, attempt: (timeoutMs: number) => Promise<T>): Promise<T | undefined> {
    const deadline = Date.now() + PATIENCE_MS
    for (;;) {
      try {
        return await attempt(Math.max(1, deadline - Date.now()))
      } catch (error) {
        if (!(error instanceof CallError || error instanceof Unsettled)) throw error
        if (Date.now() >= deadline || this.stopped.aborted) {
          this.gaveUp = true
          this.recorder.record({ kind: 'gave-up', id, reason: error.message })
          return undefined
        }
        if (error instanceof Unsettled) this.recorder.record({ kind: 'setback', id, body: error.message })
        await sleep(200)
      }
    }
  }
}

class Unsettled extends Error {}
