import type { Sharing } from '../chain/plan.js'
import type { Operation } from '../core/operation.js'
import type { Entry } from './entry.js'
import { ReadyQueue } from './ready-queue.js'

/** How long a statement may wait for a lock: if its group may wait, if not, and if a set is being split to find why. */
const LOCK_TIMEOUT_MS = { long: 1000, short: 100, least: 25 }

/** A group that the scheduler has chosen to run next, with its lock timeout. */
export interface ScheduledGroup {
  readonly entries: Entry[]
  readonly queue: ReadyQueue
  readonly lockTimeoutMs: number
  readonly mayWaitForLocks: boolean
  /** It counts against its queue's width, until it turns slow or ends. */
  active: boolean
}

/**
 * Shares the connections among the entries that are ready to run.
 *
 * - The operations take turns, and each stays within its `concurrency`.
 * - Where several are served, the last free connection goes only to one that has none.
 * - At most half the connections wait long for locks. An entry that has timed out on one moves to a queue of its own,
 *   and takes turns on that half, so that the rest stay free for other work.
 */
export class Scheduler {
  readonly #queues = new Map<Operation | undefined, [usual: ReadyQueue, contended: ReadyQueue]>()
  /** In the order in which they get their next turn. */
  readonly #roundRobin: ReadyQueue[] = []
  readonly #runningOf = new Map<Operation | undefined, number>()
  #running = 0
  #waitingForLocks = 0
  #activeContended = 0

  /** @param slots How many groups may run at once. It changes if the server limits our connections. */
  constructor(
    private readonly slots: () => number,
    private readonly servesSeveral: boolean,
  ) {}

  /** Whether a connection is free, with nothing here to use it for. */
  get hasIdleCapacity(): boolean {
    return this.#running < this.slots() && !this.#roundRobin.some((queue) => queue.hasWork)
  }

  /** Takes an entry that is first of its ordering key. @param returned It has been in a group before. */
  push(entry: Entry, returned: boolean): void {
    this.#queueOf(entry).push(entry, returned)
  }

  /** The next group that may start. */
  next(): ScheduledGroup | undefined {
    if (this.#running >= this.slots()) return undefined
    const index = this.#roundRobin.findIndex((queue) => queue.hasWork && this.#mayStart(queue))
    if (index < 0) return undefined
    const [queue] = this.#roundRobin.splice(index, 1) as [ReadyQueue]
    this.#roundRobin.push(queue)
    const entries = queue.take(
      this.slots(),
      (entry) => !entry.overflows && !entry.mustLeave && this.#queueOf(entry) === queue,
    )
    const isSet = entries.length > 1 && (queue.operation?.form ?? 'set') === 'set'
    const mayWaitForLocks = !isSet && this.#waitingForLocks < this.#mostWaiting
    const lockTimeoutMs = this.#lockTimeout(queue, mayWaitForLocks, isSet && entries[0]!.history.groupLimit < Infinity)
    const group = { entries, queue, lockTimeoutMs, mayWaitForLocks, active: true }
    this.#countActive(queue, 1)
    this.#countRunning(group, 1)
    return group
  }

  /** Lets other groups of its queue start beside a slow one. */
  deactivate(group: ScheduledGroup): void {
    if (group.active) this.#countActive(group.queue, -1)
    group.active = false
  }

  finish(group: ScheduledGroup, sharing?: Sharing): void {
    this.deactivate(group)
    this.#countRunning(group, -1)
    if (sharing) group.queue.adapt(sharing)
  }

  /** Takes a slot for work that is no request's, if one is free. The returned function frees it. */
  borrowSlot(): (() => void) | undefined {
    if (this.#running >= this.slots()) return undefined
    this.#running++
    return () => this.#running--
  }

  get #mostWaiting(): number {
    return Math.max(1, Math.floor(this.slots() / 2))
  }

  #mayStart({ operation, contended, wantsAnotherGroup }: ReadyQueue): boolean {
    if (!wantsAnotherGroup || !operation) return wantsAnotherGroup
    const running = this.#runningOf.get(operation) ?? 0
    if (running >= operation.concurrency) return false
    if (running > 0 && this.servesSeveral && this.slots() - this.#running <= 1) return false
    // The places for waiting may all be held by handlers that are merely slow, so one brief try is always allowed.
    return !contended || this.#waitingForLocks < this.#mostWaiting || this.#activeContended === 0
  }

  /** The more entries take turns at waiting for a lock, the shorter each turn is. */
  #lockTimeout(queue: ReadyQueue, mayWait: boolean, isSplitting: boolean): number {
    const { long, short, least } = LOCK_TIMEOUT_MS
    if (!queue.contended) return mayWait ? long : isSplitting ? least : short
    return mayWait ? Math.max(least, Math.round(long / (1 + queue.length / this.#mostWaiting))) : least
  }

  #countActive(queue: ReadyQueue, change: number): void {
    queue.active += change
    if (queue.contended) this.#activeContended += change
  }

  #countRunning({ queue, mayWaitForLocks }: ScheduledGroup, change: number): void {
    this.#running += change
    this.#runningOf.set(queue.operation, (this.#runningOf.get(queue.operation) ?? 0) + change)
    if (mayWaitForLocks) this.#waitingForLocks += change
  }

  #queueOf(entry: Entry): ReadyQueue {
    const operation = entry.fault ? undefined : entry.request.operation
    let queues = this.#queues.get(operation)
    if (!queues) {
      this.#queues.set(operation, (queues = [new ReadyQueue(operation), new ReadyQueue(operation, true)]))
      this.#roundRobin.push(...queues)
    }
    return queues[entry.history.contended ? 1 : 0]
  }
}
