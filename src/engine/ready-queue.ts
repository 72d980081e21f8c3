import type { Sharing } from '../chain/plan.js'
import type { Operation } from '../core/operation.js'
import type { Entry } from './entry.js'

/**
 * The most requests in a group. A shared transaction stays below the 64 subtransactions that PostgreSQL keeps in
 * shared memory. Requests with transactions of their own share only the lookup and a connection, which is worth
 * a fifth of their rate.
 */
const GROUP_SIZE = { set: 256, shared: 48, own: 16 }
const MOST_GROUP_BYTES = 4 * 1024 * 1024
/** How many quick shared or set-based transactions of one operation run at once. More would mostly meet each other. */
const USUAL_WIDTH = 4
/** A request in a shared transaction that takes longer is taken to be waiting, not working. */
const WAITING_MS = 2

/** The entries of one operation that could run now, and the limits on their groups. */
export class ReadyQueue {
  /** Its running groups that are not yet slow. A slow one does not keep the next from starting. */
  active = 0
  /** Only entries that are first of their ordering key. It may also hold some that have been settled since. */
  readonly #entries: Entry[] = []
  readonly #returned: Entry[] = []
  readonly #form: Operation['form']
  readonly #size: number
  /** How many active groups it may have, and how many entries each takes. Only `adapt` lowers them. */
  #width: number
  #room: number
  /** About the least that a request has taken of late. Unlike the mean, it does not rise with our own load. */
  #quickestMs = Infinity

  /**
   * @param operation Absent for entries with faults. They reach no handler, so those of all operations go together.
   * @param contended It is for entries that have timed out on a lock, which run one by one.
   */
  constructor(
    readonly operation: Operation | undefined,
    readonly contended = false,
  ) {
    this.#form = contended ? 'own' : (operation?.form ?? 'set')
    this.#room = this.#size = contended ? 1 : GROUP_SIZE[this.#form]
    this.#width = this.#form === 'own' ? Infinity : USUAL_WIDTH
  }

  get length(): number {
    return this.#entries.length + this.#returned.length
  }

  get hasWork(): boolean {
    if (this.#returned.length > 0) {
      // A slow group hands back its last entries first.
      this.#entries.unshift(...this.#returned.splice(0).sort((a, b) => a.arrivedAt - b.arrivedAt))
    }
    while (this.#entries.length > 0 && this.#entries[0]!.state !== 'queued') this.#entries.shift()
    return this.#entries.length > 0
  }

  /** A third set starts only when half a group is waiting, since large groups cost less per request. */
  get wantsAnotherGroup(): boolean {
    if (this.active >= Math.floor(this.#width)) return false
    return this.#form !== 'set' || this.active < 2 || this.length >= this.#size / 2
  }

  /** @param returned It has been in a group, and goes ahead of those that have not. */
  push(entry: Entry, returned: boolean): void {
    ;(returned && !this.contended ? this.#returned : this.#entries).push(entry)
  }

  /**
   * Hears how a shared transaction went. Quick requests that meet on the same rows go faster on fewer connections.
   * Those that mostly wait, as for a distant database, need many connections, and so give way by sharing less.
   * Without this, the benchmark's contended and distant handlers run at half the rate.
   */
  adapt({ metLock, quickestMs }: Sharing): void {
    this.#quickestMs = Math.min(quickestMs, this.#quickestMs * 1.1)
    if (this.#quickestMs > WAITING_MS) {
      this.#width = Infinity
      if (metLock) this.#room = Math.max(1, this.#room / 4)
    } else {
      this.#width = Math.max(1, Math.min(USUAL_WIDTH, this.#width + (metLock ? -1 : 0.05)))
      this.#room = this.#size
    }
  }

  /**
   * Takes the next group: entries from the front, each with those behind it in its key's list that `mayFollow`.
   * @param slots Requests that run one after another in their group are spread over up to this many groups.
   */
  take(slots: number, mayFollow: (entry: Entry) => boolean): Entry[] {
    const group: Entry[] = []
    this.#room = Math.min(this.#size, this.#room * 1.01)
    const share = this.#form === 'set' ? Infinity : Math.ceil(this.#entries.length / Math.min(slots, this.#width))
    let room = Math.min(Math.floor(this.#room), share)
    let bytes = 0
    const fits = (entry: Entry): boolean =>
      group.length < Math.min(room, entry.history.groupLimit) && bytes < MOST_GROUP_BYTES
    let taken = 0
    for (const first of this.#entries) {
      if (first.state === 'queued' && !fits(first)) break
      taken++
      for (let entry: Entry | undefined = first; entry?.state === 'queued' && fits(entry); entry = entry.after) {
        if (entry !== first && !mayFollow(entry)) break
        entry.state = 'running'
        group.push(entry)
        room = Math.min(room, entry.history.groupLimit)
        bytes += entry.request.bytes
      }
    }
    this.#entries.splice(0, taken)
    return group
  }
}
