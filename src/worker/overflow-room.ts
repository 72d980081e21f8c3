import type { Runtime } from '../chain/runtime.js'
import { measureOverflow } from '../store/waiting/status.js'
import type { DeferredRequests } from './deferred-requests.js'
import { warnUnlessAway } from './warn.js'

/** How much of one queue's backlog may move to the deferred table. Past that, the broker holds the rest. */
const MOST = { rows: 50_000, bytes: 256 * 1024 * 1024 }
const MEASURE_MS = 1000

/** Knows whether the deferred table has room for more of a queue's overflow, which all workers share. */
export class OverflowRoom {
  #used = { rows: 0, bytes: 0 }
  #measuresAt = 0

  constructor(
    private readonly runtime: Runtime,
    private readonly queue: string,
    deferred: DeferredRequests,
  ) {
    deferred.on('added', (row) => {
      if (row.queue !== queue || !row.overflow) return
      this.#used.rows++
      this.#used.bytes += row.message.content.length
    })
  }

  /** It asks the database only while there is overflow that it knows of. */
  get isFree(): boolean {
    if (this.#used.rows > 0 && performance.now() >= this.#measuresAt) {
      this.#measuresAt = Infinity
      void measureOverflow(this.runtime.database.sql, this.queue)
        .then((used) => (this.#used = used), warnUnlessAway(this.runtime, 'Cannot count deferred requests'))
        .then(() => (this.#measuresAt = performance.now() + MEASURE_MS))
    }
    return this.#used.rows < MOST.rows && this.#used.bytes < MOST.bytes
  }
}
