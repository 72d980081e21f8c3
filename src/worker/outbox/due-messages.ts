import type { OutboxEntry } from '../../core/events.js'
import type { Sql } from '../../core/sql.js'
import { findDue, type Sender } from '../../store/outbox.js'
import type { FailingTargets } from './failing-targets.js'

export const POLL_MS = 500
const BATCH = { messages: 512, bytes: 8 * 1024 * 1024 }
/** A search rests this many times as long as it took, if that is more than `POLL_MS`. */
const REST_FACTOR = 20
/** Of more committed messages than this, the rest is left to the search. */
const MOST_REMEMBERED = 20_000

/**
 * Chooses the messages to send next. A worker knows the rows that it has committed itself, and needs a search only for
 * the others: retries, redrives and what other workers left. That matters while a long transaction holds vacuum back,
 * for a search then steps over every message sent since.
 */
export class DueMessages {
  readonly #committed = new Map<string, OutboxEntry>()
  /** Where the search in progress goes on, and when. */
  #after = '0'
  #searchesAt = 0

  constructor(
    private readonly sql: Sql,
    private readonly sender: Sender,
    private readonly failing: FailingTargets,
  ) {}

  /** Whether `next` should be called again at once. */
  get hasMore(): boolean {
    return this.#committed.size > 0 || this.#after !== '0'
  }

  add(entries: readonly OutboxEntry[]): void {
    for (const entry of entries) {
      if (this.#committed.size < MOST_REMEMBERED) this.#committed.set(entry.id, entry)
      else this.searchSoon()
    }
  }

  searchSoon(): void {
    this.#searchesAt = 0
  }

  /** The rows of the next batch. */
  async next(): Promise<string[]> {
    const ids: string[] = []
    let bytes = 0
    const take = (entry: OutboxEntry): boolean => {
      if (bytes >= BATCH.bytes) return false
      this.#committed.delete(entry.id)
      if (this.failing.has(entry)) return true
      bytes += entry.bytes
      return ids.push(entry.id) > 0
    }
    // Newer messages wait for a backlog of first attempts, which keeps the order, but not for retries.
    if (performance.now() >= this.#searchesAt && (await this.#search(take))) return ids
    const most = ids.length + BATCH.messages
    for (const entry of this.#committed.values()) if (ids.length >= most || !take(entry)) break
    return ids
  }

  /** Returns whether it is in the middle of a backlog of first attempts. */
  async #search(take: (entry: OutboxEntry) => boolean): Promise<boolean> {
    const started = performance.now()
    const found = await findDue(this.sql, this.sender, {
      after: this.#after,
      skipped: this.failing.all,
      limit: BATCH.messages,
    })
    const taken = found.filter(take)
    const isOver = taken.length === found.length && found.length < BATCH.messages
    this.#after = isOver ? '0' : taken.at(-1)!.id
    if (isOver) this.#searchesAt = started + Math.max(POLL_MS, (performance.now() - started) * REST_FACTOR)
    return !isOver && taken.some(({ attempts }) => attempts === 0)
  }
}
