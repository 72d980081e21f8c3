import { KeyedLists } from '../core/keyed-lists.js'
import type { Entry, LeaveReason } from './entry.js'

/** Where entries go once they are first of their key. */
export interface Exits {
  /** To the scheduler. */
  ready(entry: Entry, returned: boolean): void
  /** Out of the engine, after those before it. */
  leave(entry: Entry, reason: LeaveReason): void
}

/**
 * Keeps the entries of each ordering key in the order of their arrival. Only a key's first entry is ever ready; the
 * others join that one's group, or wait until they are first.
 *
 * When a request leaves unfinished, those behind it leave too, one after another. Behind an overflow they stay unless
 * they overflow themselves, since the room for overflow is bounded. Those that stay, and those that arrive later, find
 * its row in their lookup. Until that row is committed, the key is *blocked*.
 */
export class KeyOrder {
  readonly #lists = new KeyedLists<Entry>()
  readonly #blocks = new Map<string, { reason: LeaveReason | undefined; unwritten: number }>()

  constructor(private readonly exits: Exits) {}

  /** Gives an entry its place behind the others of its key, if it has one. */
  append(entry: Entry): void {
    const { orderList } = entry
    if (orderList !== undefined) this.#lists.append(orderList, entry)
  }

  /** Lets an entry run once it is first of its key. @param returned It has been in a group before. */
  enqueue(entry: Entry, returned: boolean): void {
    entry.state = 'queued'
    this.#offer(entry, returned)
  }

  /** Forgets a settled entry, which may let the next of its key run. @param reason Why it leaves, if it is unfinished. */
  remove(entry: Entry, reason: LeaveReason | undefined): void {
    const { orderList } = entry
    if (orderList === undefined) return
    passOn(entry, (reason === 'overflow' ? undefined : reason) ?? entry.mustLeave)
    const first = this.#lists.remove(orderList, entry)
    if (first) this.#offer(first, false)
  }

  /** Blocks a key until the returned function is called. */
  block(list: string, reason: LeaveReason): () => void {
    const block = this.#blocks.getOrInsert(list, { reason: undefined, unwritten: 0 })
    if (reason !== 'overflow') block.reason = reason
    block.unwritten++
    return () => {
      if (--block.unwritten > 0) return
      this.#blocks.delete(list)
      const first = this.#lists.first(list)
      if (first?.state === 'blocked') this.enqueue(first, true)
    }
  }

  #offer(entry: Entry, returned: boolean): void {
    const { state } = entry
    if (entry.before || state === 'running' || state === 'leaving') return
    const block = this.#blocks.size > 0 && entry.orderList !== undefined ? this.#blocks.get(entry.orderList) : undefined
    const overflows = state === 'queued' && entry.overflows && !entry.history.isNearlyOver
    const reason = entry.mustLeave ?? block?.reason ?? (overflows ? 'overflow' : undefined)
    if (reason) {
      entry.state = 'leaving'
      this.exits.leave(entry, reason)
    } else if (state === 'queued') {
      if (block) entry.state = 'blocked'
      else this.exits.ready(entry, returned)
    }
  }
}

/** Tells the next entry of the key to leave too. That one tells its own next when it does. */
function passOn(entry: Entry, reason: LeaveReason | undefined): void {
  let next = entry.after
  if (reason !== 'withdrawn') {
    if (next) next.mustLeave ??= reason
    return
  }
  // Another consumer's channel stays open, and would never return a withdrawn request to its queue.
  while (next && next.source.consumer !== entry.source.consumer) next = next.after
  if (next) next.mustLeave = reason
}
