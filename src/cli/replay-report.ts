import { once } from 'node:events'
import { SingleBar } from 'cli-progress'
import { type Line, placeOf } from '../replay/line.js'
import { isEarlier, isSuccess, type LineOutcome, type Result } from '../replay/result.js'
import { printable } from './table.js'

const FAILURES_SHOWN = 5
const ALWAYS_SHOWN: readonly string[] = ['new', 'replayed', 'refused', 'unknown']
const WORDS: Record<LineOutcome, string> = {
  new: 'new',
  replayed: 'replayed',
  refused: 'refused',
  unknown: 'unknown',
  rejected: 'rejected',
  held: 'held back',
  'kept-refused': 'refused as recorded',
}

/** A replay's output: a JSON line per request on standard output, and progress and a summary on standard error. */
export class ReplayReport {
  readonly #counts = new Map(Object.keys(WORDS).map((outcome) => [outcome as LineOutcome, 0]))
  readonly #failures: string[] = []
  readonly #startedAt = performance.now()
  readonly #bar = new SingleBar({
    format: '{bar} {value}/{total} | {rate}/s | {eta_formatted} left',
    barsize: 30,
    etaBuffer: 200,
    clearOnComplete: true,
    linewrap: true,
    gracefulExit: false,
  })
  #unwritten = ''
  #reported = 0
  #succeeded = 0

  constructor(
    private readonly total: number,
    private readonly namesFiles: boolean,
  ) {
    this.#bar.start(total, 0, { rate: 0 })
  }

  add(line: Line, { outcome, reply, reason }: Result): void {
    const status = reply?.status ?? (outcome === 'kept-refused' ? line.recorded?.status : undefined) ?? null
    const record = {
      file: this.namesFiles ? line.file : undefined,
      line: line.number,
      id: reply?.id ?? line.id,
      status,
      replayed: reply !== undefined && isEarlier(reply),
      reply: reply?.fields() ?? null,
      outcome,
      originalStatus: reply?.originalStatus,
      reason,
    }
    if (!this.#unwritten) setImmediate(() => this.#flush())
    this.#unwritten += `${printable(JSON.stringify(record))}\n`
    this.#reported++
    this.#counts.set(outcome, this.#counts.get(outcome)! + 1)
    if (isSuccess(outcome)) this.#succeeded++
    else if (outcome !== 'held' && this.#failures.length < FAILURES_SHOWN) {
      const why = reason ?? `${status} ${reply?.body.slice(0, 300)}`
      this.#failures.push(printable(`${placeOf(line)}: ${WORDS[outcome]}: ${why}`))
    }
  }

  /** Resolves when whatever reads the output has caught up. */
  async room(): Promise<void> {
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain')
  }

  /** Prints the summary, and returns whether every line succeeded. */
  finish(): boolean {
    this.#flush()
    this.#bar.stop()
    const counts = [...this.#counts]
      .filter(([outcome, count]) => count > 0 || ALWAYS_SHOWN.includes(outcome))
      .map(([outcome, count]) => `${count} ${WORDS[outcome]}`)
    if (this.#reported < this.total) counts.push(`${this.total - this.#reported} not started`)
    for (const failure of this.#failures) console.error(failure)
    console.error(`${requests(this.total)} in ${this.#seconds.toFixed(1)} s: ${counts.join(', ')}.`)
    if (this.#counts.get('unknown')! > 0 || this.#reported < this.total) {
      console.error('Run the same command again to finish: nothing takes effect twice.')
    }
    return this.#succeeded === this.total
  }

  get #seconds(): number {
    return (performance.now() - this.#startedAt) / 1000
  }

  #flush(): void {
    if (!this.#unwritten) return
    // Where results and bar share a terminal, the results go over the bar, which is then drawn below them.
    const shared = process.stdout.isTTY && process.stderr.isTTY
    process.stdout.write(shared ? `\r\x1b[K${this.#unwritten}` : this.#unwritten)
    this.#unwritten = ''
    this.#bar.update(this.#reported, { rate: Math.round(this.#reported / this.#seconds) })
  }
}

/** A number of requests, in words. */
export const requests = (count: number): string => `${count} ${count === 1 ? 'request' : 'requests'}`
