import type { Runtime } from '../chain/runtime.js'
import { Repeater } from '../core/repeater.js'
import { type Claimed, findDue, SUSPECT_CRASHES } from '../store/waiting/claim.js'
import { UNREAD } from '../store/waiting/row.js'
import type { DeferredRequests } from './deferred-requests.js'
import { warnUnlessAway } from './warn.js'

const POLL_MS = 400
/** How many rows of one operation a worker holds: as many as it has finished lately, so that it hoards none. */
const IN_HAND = { least: 16, most: 1024 }

export interface PollerOptions {
  readonly queues: readonly string[]
  /** For all rows in hand together. */
  readonly mostBytes: number
  readonly onClaimed: (row: Claimed) => void
  /** Whether a crash would do least harm now. Rows that may have caused one wait for that. */
  readonly mayRiskCrash: () => boolean
}

/** What this worker has leased of one operation. Rows of one ordering key run one by one; a row without counts as a key. */
interface Leased {
  rows: number
  readonly keys: Set<string>
}

/** Claims the deferred requests that are due, as fast as this worker finishes them, and with room for each operation. */
export class DeferredPoller {
  readonly #caughtUp = Promise.withResolvers<void>()
  /** Resolves once no row is due that nobody has read. Its ordering key is unknown, so a new request could pass it. */
  readonly caughtUp = this.#caughtUp.promise
  readonly #repeater: Repeater
  /** By operation, how many rows have ended in the present period of `POLL_MS`, and in the one before. */
  #ended = [new Map<string, number>(), new Map<string, number>()] as const
  #periodEnds = 0

  constructor(
    private readonly runtime: Runtime,
    private readonly deferred: DeferredRequests,
    private readonly options: PollerOptions,
  ) {
    const warn = warnUnlessAway(runtime, 'Cannot read deferred requests')
    this.#repeater = new Repeater(
      () => this.#poll(),
      POLL_MS,
      (error) => (warn(error), this.#caughtUp.resolve()),
    )
    deferred.on('added', ({ retry, paused }) => {
      // A retry or a paused request is not due yet. The regular poll finds it.
      if (!retry && paused === undefined) this.#repeater.nudge()
    })
    deferred.on('ended', ({ operation }) => {
      this.#ended[0].set(operation, (this.#ended[0].get(operation) ?? 0) + 1)
      this.#repeater.nudge()
    })
  }

  stop(): Promise<void> {
    return this.#repeater.stop()
  }

  async #poll(): Promise<boolean> {
    const { queues, mostBytes, onClaimed, mayRiskCrash } = this.options
    const { leased, bytes, hasSuspect } = this.#takeStock()
    const operations = new Set([...leased.keys(), ...this.#ended.flatMap((period) => [...period.keys()])])
    const room = new Map(
      [...operations].map((operation) => [operation, this.#roomFor(operation, leased.get(operation))]),
    )
    const wanted = { queues, room, otherRoom: IN_HAND.least, watched: mayRiskCrash(), suspect: !hasSuspect }
    const due = await findDue(this.runtime.database.sql, wanted)
    if (!leased.has(UNREAD) && due.every(({ operation }) => operation !== UNREAD)) this.#caughtUp.resolve()

    let freeBytes = mostBytes - bytes
    const counts = new Map<string, number>()
    const chosen = due.filter(({ operation, bytes }) => {
      // Another operation's large bodies keep none from having one row.
      if (freeBytes <= 0 && (leased.has(operation) || counts.has(operation))) return false
      freeBytes -= bytes
      return counts.set(operation, (counts.get(operation) ?? 0) + 1)
    })
    if (chosen.length === 0) return false
    const rows = chosen.map(({ id, operation }) => {
      const spare = this.#wantOf(operation) - (leased.get(operation)?.rows ?? 0)
      return { id, followers: Math.max(0, Math.floor(spare / counts.get(operation)!) - 1) }
    })
    const claimed = await this.deferred.claim(rows, Math.max(0, Math.floor(freeBytes / rows.length)))
    for (const row of claimed) onClaimed(row)
    return claimed.length > 0
  }

  #takeStock(): { leased: Map<string, Leased>; bytes: number; hasSuspect: boolean } {
    if (performance.now() >= this.#periodEnds) {
      this.#ended = [new Map(), this.#ended[0]]
      this.#periodEnds = performance.now() + POLL_MS
    }
    const stock = { leased: new Map<string, Leased>(), bytes: 0, hasSuspect: false }
    for (const { id, operation, orderingKey, bytes, crashes } of this.deferred.inHand.values()) {
      const leased = stock.leased.getOrInsertComputed(operation, () => ({ rows: 0, keys: new Set() }))
      leased.rows++
      leased.keys.add(orderingKey ?? `\0${id}`)
      stock.bytes += bytes
      stock.hasSuspect ||= crashes >= SUSPECT_CRASHES
    }
    return stock
  }

  #wantOf(operation: string): number {
    const ended = this.#ended.reduce((sum, period) => sum + (period.get(operation) ?? 0), 0)
    return Math.min(IN_HAND.most, Math.max(IN_HAND.least, this.runtime.database.slots * 2, ended))
  }

  /** None until half has gone, so that rows come in batches. */
  #roomFor(operation: string, leased: Leased | undefined): number {
    const want = this.#wantOf(operation)
    const room = want - (leased?.keys.size ?? 0)
    return room >= want / 2 ? room : 0
  }
}
