import { currentDepth } from './current-db.js'

interface Level {
  /** Code at a lesser depth runs beside this transaction, and is no part of it. */
  readonly depth: number
  readonly undo: (() => void)[]
  /** Whether a query from such code has fallen behind its savepoint. */
  shared: boolean
}

/** A handler call's open nested transactions, and what stands or falls with each besides its own SQL. */
export class Nesting {
  readonly #levels: Level[] = []

  get size(): number {
    return this.#levels.length
  }

  begin(): void {
    this.#levels.push({ depth: currentDepth() ?? 0, undo: [], shared: false })
  }

  commit(): void {
    const { undo } = this.#levels.pop()!
    for (const each of undo) this.#levels.at(-1)?.undo.push(each)
  }

  /** Returns whether nothing but the transaction's own work was undone. */
  rollBack(): boolean {
    const { undo, shared } = this.#levels.pop()!
    for (const each of undo.toReversed()) each()
    return !shared
  }

  /** Runs `undo` if a nested transaction that the calling code is inside rolls back. */
  onRollback(undo: () => void): void {
    this.#levels.findLast(({ depth }) => depth <= (currentDepth() ?? Infinity))?.undo.push(undo)
  }

  /** Hears that the calling code sends a query. */
  noteQuery(): void {
    for (const level of this.#levels) level.shared ||= level.depth > (currentDepth() ?? Infinity)
  }
}
