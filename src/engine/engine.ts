import { SLOW_MS } from '../chain/plan.js'
import type { Runtime } from '../chain/runtime.js'
import { Paused, unavailable } from '../core/failure.js'
import { failed, type Outcome } from '../core/outcome.js'
import { holdsKey, type Request } from '../core/request.js'
import { Arrivals, type Checked } from './arrivals.js'
import { Entry, type LeaveReason } from './entry.js'
import { type Action, GroupRunner } from './group-runner.js'
import { InFlightCopies, sharedOutcome } from './in-flight-copies.js'
import { KeyOrder } from './key-order.js'
import { Overflow } from './overflow.js'
import { report } from './report.js'
import { type ScheduledGroup, Scheduler } from './scheduler.js'
import type { NotRun, Processed, Source } from './source.js'

/**
 * Takes requests, runs them in groups, and settles each exactly once. It knows nothing of AMQP or of formats.
 *
 * An entry's way: `process`, `#admit` once it is checked, the scheduler once it is first of its ordering key, `#run`
 * with its group, `#act` after each attempt, and `#settle`.
 */
export class Engine {
  readonly #entries = new Set<Entry>()
  readonly #arrivals = new Arrivals((entry, checked) => this.#admit(entry, checked))
  readonly #copies = new InFlightCopies()
  readonly #order = new KeyOrder({
    ready: (entry, returned) => (this.#scheduler.push(entry, returned), this.#dispatchSoon()),
    leave: (entry, reason) => (this.#leaving.push([entry, reason]), this.#dispatchSoon()),
  })
  readonly #scheduler: Scheduler
  readonly #overflow: Overflow
  /** Settled in a loop, since each may make the next of its key leave, and thousands would overflow the stack. */
  readonly #leaving: [Entry, LeaveReason][] = []
  readonly #waitingForSlots: ((freeSlot: () => void) => void)[] = []
  #dispatching = false
  #outageTimer: NodeJS.Timeout | undefined
  #onDrained: (() => void) | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly runner: Pick<GroupRunner, 'run'> = new GroupRunner(runtime),
  ) {
    const { database, operations } = runtime
    this.#scheduler = new Scheduler(() => database.slots, operations.size > 1)
    this.#overflow = new Overflow(operations.size > 1)
    database.on('away', () => (this.#outageTimer ??= setInterval(() => this.#waitForDatabase(), SLOW_MS).unref()))
    database.on('back', () => this.#dispatchSoon()).on('moreSlots', () => this.#dispatchSoon())
  }

  /** Whether it could run more than it has. */
  get hasIdleCapacity(): boolean {
    return this.runtime.database.awaySince === undefined && this.#scheduler.hasIdleCapacity
  }

  /** @param request The provisional one. If `checked` is a promise, the request keeps its place meanwhile. */
  process(request: Request, source: Source, checked: Checked | Promise<Checked>): Promise<Processed> {
    return new Promise((resolve) => {
      const entry = new Entry(request, source, resolve)
      this.#entries.add(entry)
      this.#order.append(entry)
      this.#arrivals.add(entry, checked)?.catch(() => this.#settle(entry, 'withdrawn'))
    })
  }

  /** Gives up the chosen requests, of those that have not started. */
  withdraw(chosen: (source: Source, request: Request) => boolean): void {
    for (const entry of this.#entries) {
      if (!entry.started && chosen(entry.source, entry.request)) this.#settle(entry, 'withdrawn')
    }
  }

  /** Gives up those of a consumer's requests that wait for a slow operation. Those with a key leave in their order. */
  overflow(consumer: object): void {
    const now = performance.now()
    for (const entry of this.#entries) {
      if (entry.source.consumer !== consumer || !this.#overflow.shouldLeave(entry, now)) continue
      entry.overflows = true
      const isIdle = entry.state === 'queued' || entry.state === 'blocked' || entry.state === 'sleeping'
      if (isIdle && !entry.before && !entry.history.isNearlyOver) this.#settle(entry, 'overflow')
    }
  }

  /** Runs `work`, which needs a connection for a while, in one of the slots that groups have. */
  async inSlot<T>(work: () => Promise<T>): Promise<T> {
    const freeSlot = await new Promise<() => void>(
      (resolve) => (this.#waitingForSlots.push(resolve), this.#dispatchSoon()),
    )
    return work().finally(() => (freeSlot(), this.#dispatchSoon()))
  }

  /** Resolves when no request is left. While the database is away, those that wait for it are withdrawn. */
  async drain(): Promise<void> {
    if (this.#entries.size > 0) await new Promise<void>((resolve) => (this.#onDrained = resolve))
  }

  #admit(entry: Entry, { request, input }: Checked): void {
    const hasPlace = entry.request.orderingKey !== undefined
    entry.request = request
    entry.input = input
    if (!hasPlace) this.#order.append(entry)
    // The start of a request is noted so that a crash counts against it, and not against those queued behind it.
    if (entry.source.beforeStart && request.operation?.form !== 'set') entry.history.runAlone()
    if (this.#copies.follow(entry)) entry.state = 'copy'
    else this.#order.enqueue(entry, false)
  }

  /** Groups form from what arrives in the same tick, and from what waited. Nothing is delayed to fill one. */
  #dispatchSoon(): void {
    if (this.#dispatching) return
    this.#dispatching = true
    process.nextTick(() => {
      for (let leaving; (leaving = this.#leaving.shift());) this.#leave(...leaving)
      this.#dispatching = false
      if (this.runtime.database.awaySince !== undefined) return
      for (let freeSlot; this.#waitingForSlots[0] && (freeSlot = this.#scheduler.borrowSlot());) {
        this.#waitingForSlots.shift()!(freeSlot)
      }
      for (let group; (group = this.#scheduler.next());) void this.#run(group)
    })
  }

  async #run(group: ScheduledGroup): Promise<void> {
    const turnsSlow = setTimeout(() => (this.#scheduler.deactivate(group), this.#dispatchSoon()), SLOW_MS)
    const sharing = await this.runner.run(group, this.#act)
    clearTimeout(turnsSlow)
    this.#scheduler.finish(group, sharing)
    this.#dispatchSoon()
  }

  readonly #act = (entry: Entry, action: Action): void => {
    if (action.kind === 'answered') return this.#settle(entry, action.outcome, action.storedBy)
    if (action.kind === 'run-again') return this.#runAgain(entry, action.delayMs)
    if (action.stalled) return this.#settle(entry, 'behind-key')
    // Behind deferred requests that are moving, it waits here, which is quicker than through the table.
    if (entry.before) return this.#runAgain(entry, 0)
    // One of those deferred requests may be a copy of one in this list, and must not wait for it.
    for (let each: Entry | undefined = entry; each; each = each.after) this.#releaseCopies(each)
    this.#runAgain(entry, entry.history.nextDelay())
  }

  #runAgain(entry: Entry, delayMs: number): void {
    if (delayMs === 0) return this.#order.enqueue(entry, true)
    entry.state = 'sleeping'
    setTimeout(() => entry.state === 'sleeping' && this.#order.enqueue(entry, true), delayMs)
  }

  #leave(entry: Entry, reason: LeaveReason): void {
    if (typeof reason === 'string') return this.#settle(entry, reason)
    const { request, input } = entry
    const isPaused = request.oneWay && request.info.operation === reason.paused
    this.#settle(entry, isPaused ? failed(request, new Paused(reason.paused), input) : 'behind-key')
  }

  #settle(entry: Entry, outcome: Outcome | NotRun, storedBy?: string): void {
    const { state, request, orderList } = entry
    if (state === 'settled') return
    entry.state = 'settled'
    this.#entries.delete(entry)
    entry.history.unknownCommits?.forEach(({ xid, notifySubscribers }) =>
      notifySubscribers(xid === storedBy ? 'Commit' : 'Rollback'),
    )
    report(request, outcome, entry.arrivedAt, this.runtime)
    if (typeof outcome !== 'string') this.#overflow.countFinished(request.operation)
    const reason = orderList === undefined ? undefined : reasonToWaitFor(request, outcome)
    const releaseKey = reason && reason !== 'withdrawn' ? this.#order.block(orderList!, reason) : undefined
    entry.resolve({ request, outcome, releaseKey })
    this.#releaseCopies(entry, outcome)
    this.#order.remove(entry, reason)
    if (state === 'arriving') this.#arrivals.advance()
    if (this.#entries.size === 0) this.#onDrained?.()
  }

  #releaseCopies(first: Entry, outcome?: Outcome | NotRun): void {
    for (const copy of this.#copies.release(first)) {
      const shared = typeof outcome === 'object' ? sharedOutcome(copy, first, outcome) : undefined
      if (shared) this.#settle(copy, shared)
      else if (copy.state === 'copy' && !this.#copies.follow(copy)) this.#order.enqueue(copy, true)
    }
  }

  #waitForDatabase(): void {
    const { database, unavailableAfterMs } = this.runtime
    const { awaySince } = database
    if (awaySince === undefined) {
      clearInterval(this.#outageTimer)
      this.#outageTimer = undefined
      return
    }
    for (const entry of this.#entries) {
      if (entry.state === 'running') continue
      // The server's absence is not the handler's slowness.
      entry.history.resetTime()
      const waitedMs = performance.now() - Math.max(awaySince, entry.arrivedAt)
      if (this.#onDrained) this.#settle(entry, 'withdrawn')
      else if (!entry.request.oneWay && waitedMs >= unavailableAfterMs) {
        const failure = unavailable('The database is out of reach. Resend under the same id.')
        this.#settle(entry, failed(entry.request, failure, entry.input))
      }
    }
  }
}

/** Why later requests with its ordering key must wait for one that leaves with this outcome, if they must. */
function reasonToWaitFor(request: Request, outcome: Outcome | NotRun): LeaveReason | undefined {
  if (typeof outcome === 'string') return outcome
  if (outcome.status < 500 || !request.oneWay) return undefined
  if (outcome.failure instanceof Paused) return { paused: request.info.operation }
  return holdsKey(request) ? 'behind-key' : undefined
}
