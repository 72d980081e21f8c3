import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'

const DEFAULT_PORTS: Record<string, number> = { 'amqp:': 5672, 'amqps:': 5671 }

export type Direction = 'to-server' | 'to-client'

interface Trap {
  pattern: Buffer
  direction: Direction
  deliver: boolean
  sprung(): void
}

interface Pair {
  client: Socket
  server: Socket
  /** Nothing passes any more, and neither side learns of the other's end. */
  dead: boolean
}

/** A TCP proxy on loopback in front of one server, for faults of the network. */
export class TcpProxy {
  /** The server's URL, through the proxy. */
  url = ''
  readonly #listener = createServer({ noDelay: true }, (client) => this.#accept(client))
  readonly #pairs = new Set<Pair>()
  readonly #traps = new Set<Trap>()
  #mode: 'pass' | 'refuse' | 'black-hole' = 'pass'
  #delayMs = 0

  private constructor(private readonly target: URL) {}

  /** @param url The server's AMQP or PostgreSQL URL. */
  static async start(url: string): Promise<TcpProxy> {
    const proxy = new TcpProxy(new URL(url))
    await once(proxy.#listener.listen(0, '127.0.0.1'), 'listening')
    const through = new URL(url)
    through.host = `127.0.0.1:${(proxy.#listener.address() as AddressInfo).port}`
    proxy.url = through.href
    return proxy
  }

  /** How many connections are open. */
  get connections(): number {
    return this.#pairs.size
  }

  /** Drops every open connection. New ones are not affected. */
  cut(): void {
    for (const pair of this.#pairs) this.#drop(pair)
  }

  /** Drops every open connection, and each new one until `restore`. */
  refuse(): void {
    this.#mode = 'refuse'
    this.cut()
  }

  /** Open connections go silent for good, without being closed. New ones work. */
  halfOpen(): void {
    for (const pair of this.#pairs) pair.dead = true
  }

  /** Like `halfOpen`, and so are new connections until `restore`. */
  blackHole(): void {
    this.#mode = 'black-hole'
    this.halfOpen()
  }

  /** Holds all data for this long in each direction, so a round trip grows by twice that. */
  delay(milliseconds: number): void {
    this.#delayMs = milliseconds
  }

  /** New connections work again, with no delay. */
  restore(): void {
    this.#mode = 'pass'
    this.#delayMs = 0
  }

  /**
   * Cuts the first connection on which these bytes pass, and resolves then.
   * @param options.deliver Whether the chunk with the pattern still arrives. No answer to it does. Default: no.
   */
  cutOn(
    pattern: string | Uint8Array,
    { direction = 'to-server', deliver = false }: { direction?: Direction; deliver?: boolean } = {},
  ): Promise<void> {
    return new Promise((sprung) => this.#traps.add({ pattern: Buffer.from(pattern), direction, deliver, sprung }))
  }

  async close(): Promise<void> {
    this.refuse()
    await new Promise((resolve) => this.#listener.close(resolve))
  }

  #accept(client: Socket): void {
    if (this.#mode === 'refuse') return void client.on('error', () => {}).resetAndDestroy()
    const { hostname, port, protocol } = this.target
    const server = connect({ host: hostname, port: Number(port) || (DEFAULT_PORTS[protocol] ?? 5432), noDelay: true })
    const pair = { client, server, dead: this.#mode === 'black-hole' }
    this.#pairs.add(pair)
    this.#forward(pair, client, server, 'to-server')
    this.#forward(pair, server, client, 'to-client')
  }

  #forward(pair: Pair, from: Socket, to: Socket, direction: Direction): void {
    let previous: Buffer = Buffer.alloc(0)
    // Once anything is delayed, what follows queues behind it, so that a change of delay reorders nothing.
    const delayed: (() => void)[] = []
    const pass = (action: () => void): void => {
      if (this.#delayMs === 0 && delayed.length === 0) return action()
      delayed.push(action)
      setTimeout(() => delayed.shift()!(), this.#delayMs)
    }
    from.on('data', (chunk: Buffer) => {
      if (pair.dead) return
      const trap = this.#trapFor(direction, previous, chunk)
      previous = chunk
      if (!trap) return pass(() => to.write(chunk) || from.pause())
      this.#traps.delete(trap)
      pair.dead = true
      from.destroy()
      pass(() => (trap.deliver ? to.end(chunk) : to.destroy()))
      trap.sprung()
    })
    to.on('drain', () => from.resume())
    from.on('error', () => {})
    from.on('close', () => {
      if (to.destroyed) this.#pairs.delete(pair)
      else if (!pair.dead) pass(() => to.resume().end())
    })
  }

  #trapFor(direction: Direction, previous: Buffer, chunk: Buffer): Trap | undefined {
    for (const trap of this.#traps) {
      const overlap = previous.subarray(Math.max(0, previous.length - trap.pattern.length + 1))
      if (trap.direction === direction && Buffer.concat([overlap, chunk]).includes(trap.pattern)) return trap
    }
    return undefined
  }

  #drop(pair: Pair): void {
    this.#pairs.delete(pair)
    pair.client.destroy()
    pair.server.destroy()
  }
}
