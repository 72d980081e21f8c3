import { createReadStream, createWriteStream, type WriteStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { finished } from 'node:stream/promises'

/** One thing that happened. Times are milliseconds since the run began. */
export type Entry =
  /** A request is about to leave for the first time. */
  | { kind: 'request'; at: number; id: string; operation: string; input: any; ticket?: string; oneWay?: true }
  /** A caller has a reply that it will not try to improve on. Each deliberate resend gets one too. */
  | { kind: 'reply'; at: number; id: string; status: number; body: string; headers: Record<string, any> }
  /** A caller got a 500, and resends. */
  | { kind: 'setback'; at: number; id: string; body: string }
  /** A caller has run out of patience. */
  | { kind: 'gave-up'; at: number; id: string; reason: string }
  | { kind: 'fault'; at: number; name: string }
  /** A worker ended unasked, or did not end cleanly when asked. */
  | { kind: 'exit'; at: number; how: string }
  /** The long-lived worker's memory: its heap after a garbage collection, and its resident size. */
  | { kind: 'memory'; at: number; heapMb: number; residentMb: number }
  // What the servers hold at the end:
  | { kind: 'message'; at: number; messageId: string; request: string }
  | { kind: 'mark'; at: number; id: string }
  | { kind: 'account'; at: number; id: string; cents: number }
  | { kind: 'held'; at: number; lock: string; holder: string }
  | { kind: 'parked'; at: number; id: string; cause: string }

type Untimed<E> = E extends Entry ? Omit<E, 'at'> : never

/** Writes a history as JSON Lines. */
export class Recorder {
  readonly #file: WriteStream
  readonly #start = performance.now()

  constructor(path: string) {
    this.#file = createWriteStream(path)
  }

  get now(): number {
    return Math.round((performance.now() - this.#start) * 1000) / 1000
  }

  record(entry: Untimed<Entry>): void {
    if (this.#file.writable) this.#file.write(`${JSON.stringify({ at: this.now, ...entry })}\n`)
  }

  close(): Promise<void> {
    return finished(this.#file.end())
  }
}

export type Of<Kind extends Entry['kind']> = Extract<Entry, { kind: Kind }>

/** A request with its replies, in the order in which they came. */
export type Call = Of<'request'> & { replies: Of<'reply'>[] }

/** A history, arranged for the checker. */
export class History {
  readonly calls = new Map<string, Call>()
  readonly #others = new Map<string, Entry[]>()

  static async read(path: string): Promise<History> {
    const history = new History()
    for await (const line of createInterface(createReadStream(path))) history.add(JSON.parse(line))
    return history
  }

  add(entry: Entry): void {
    if (entry.kind === 'request') this.calls.set(entry.id, Object.assign(entry, { replies: [] }))
    else if (entry.kind === 'reply') this.calls.get(entry.id)!.replies.push(entry)
    else if (this.#others.has(entry.kind)) this.#others.get(entry.kind)!.push(entry)
    else this.#others.set(entry.kind, [entry])
  }

  all<Kind extends Entry['kind']>(kind: Kind): Of<Kind>[] {
    return (this.#others.get(kind) ?? []) as Of<Kind>[]
  }

  /** The requests for these operations. */
  to(...operations: string[]): Call[] {
    return [...this.calls.values()].filter(({ operation }) => operations.includes(operation))
  }
}
