import { setImmediate as breathe } from 'node:timers/promises'
import { KeyedLists, type Linked } from '../core/keyed-lists.js'
import { describeError } from '../core/setup-error.js'
import { type Line, placeOf } from './line.js'
import { Pace } from './pace.js'
import { isSuccess, type Result } from './result.js'

/** How far reading may run ahead of the first line that has no result yet. */
const WINDOW_LINES = 10_000
const WINDOW_BYTES = 32 << 20

export interface ScheduleOptions {
  run: (line: Line) => Promise<Result>
  /** Hears each result, in input order. */
  report: (line: Line, result: Result) => void
  /** Resolves when there is room for more reports. */
  room?: () => Promise<unknown>
  /** Most lines at once. Giving it also says that lines without a key depend on no others. */
  concurrency?: number
  /** Most lines a second. */
  rate?: number
  /** No further line starts after it. */
  signal: AbortSignal
}

interface Slot extends Linked<Slot> {
  readonly line: Line
  result?: Result
}

/**
 * Runs lines so that the outcome equals running them in order. A line starts only when the one before it of its key
 * has succeeded, which holds with any number of workers. A line without a key could touch anything: it runs alone,
 * and only if no earlier line is left that a rerun would carry out after it.
 */
export class Schedule {
  readonly #pace: Pace
  readonly #window: Slot[] = []
  readonly #ready: Slot[] = []
  readonly #keys = new KeyedLists<Slot>()
  /** The place of the line that holds back a key, that holds back lines without a key, and that holds back all. */
  readonly #stuckKeys = new Map<string, string>()
  #unsettled: string | undefined
  #halted: string | undefined
  #bytes = 0
  #running = 0
  #turn: NodeJS.Timeout | undefined
  #changed: (() => void) | undefined

  constructor(private readonly options: ScheduleOptions) {
    this.#pace = new Pace(options)
    options.signal.addEventListener('abort', () => this.#pump())
  }

  async run(lines: Iterable<Line>): Promise<void> {
    let count = 0
    for (const line of lines) {
      const alone = this.#runsAlone(line)
      while (alone ? this.#window.length > 0 : this.#isFull) await this.#change()
      if (++count % 256 === 0) await Promise.all([this.options.room?.(), breathe()])
      if (this.options.signal.aborted) break
      this.#admit({ line })
      while (alone && this.#window.length > 0) await this.#change()
    }
    while (this.#window.length > 0) await this.#change()
    clearTimeout(this.#turn)
  }

  /** Reading on is of use only to find a line that can start. */
  get #isFull(): boolean {
    return this.#ready.length > 0 || this.#window.length > WINDOW_LINES || this.#bytes > WINDOW_BYTES
  }

  #runsAlone(line: Line): boolean {
    return line.key === undefined && this.options.concurrency === undefined
  }

  #change(): Promise<void> {
    // Resolving a promise a second time is not free, and `#changed` is called for every result.
    return new Promise((resolve) => {
      this.#changed = () => {
        this.#changed = undefined
        resolve()
      }
    })
  }

  #admit(slot: Slot): void {
    const { key, content } = slot.line
    this.#window.push(slot)
    this.#bytes += content.length
    if (key !== undefined) this.#keys.append(key, slot)
    if (!slot.before) this.#ready.push(slot)
    this.#pump()
  }

  #pump(): void {
    for (let slot; (slot = this.#ready[0]); this.#ready.shift()) {
      const reason = this.#reasonToHold(slot.line)
      if (reason) this.#finish(slot, { outcome: 'held', reason })
      else if (this.#mayStart()) void this.#start(slot)
      else break
    }
    for (let slot; (slot = this.#window[0])?.result; this.#window.shift()) {
      this.#bytes -= slot.line.content.length
      this.options.report(slot.line, slot.result)
    }
    this.#changed?.()
  }

  #reasonToHold(line: Line): string | undefined {
    if (this.options.signal.aborted) return 'The run was interrupted.'
    const ofKey = line.key === undefined ? undefined : this.#stuckKeys.get(line.key)
    const place = ofKey ?? this.#halted ?? (this.#runsAlone(line) ? this.#unsettled : undefined)
    return place && `It must wait for ${place}, which did not succeed.`
  }

  #mayStart(): boolean {
    if (this.#running >= this.#pace.limit || this.#turn) return false
    const waitMs = this.#pace.takeTurn()
    if (waitMs === 0) return true
    this.#turn = setTimeout(() => {
      this.#turn = undefined
      this.#pump()
    }, waitMs)
    return false
  }

  async #start(slot: Slot): Promise<void> {
    this.#running++
    const startedAt = performance.now()
    const result = await this.options.run(slot.line).catch(unknownOutcome)
    this.#pace.answered(performance.now() - startedAt)
    this.#running--
    this.#finish(slot, result)
    this.#pump()
  }

  #finish(slot: Slot, result: Result): void {
    const { line } = slot
    const next = line.key === undefined ? undefined : this.#keys.remove(line.key, slot)
    slot.result = result
    if (next) this.#ready.push(next)
    if (isSuccess(result.outcome)) return

    const ownKey = line.key === undefined ? undefined : this.#stuckKeys.get(line.key)
    const culprit = result.outcome === 'held' ? (ownKey ?? this.#halted ?? this.#unsettled) : placeOf(line)
    if (!culprit) return
    if (line.key !== undefined && !this.#halted) this.#stuckKeys.set(line.key, culprit)
    const open = result.outcome === 'unknown' || result.outcome === 'held'
    if (open) this.#unsettled ??= culprit
    if (result.fatal || (open && this.#runsAlone(line))) this.#halted ??= culprit
  }
}

const unknownOutcome = (error: unknown): Result => ({ outcome: 'unknown', reason: describeError(error) })
