import { DatabaseAway } from '../database/database.js'
import type { Runtime } from '../engine/runtime.js'
import { Repeater } from '../repeater.js'
import { describeError } from '../setup-error.js'
import { Batcher } from './batcher.js'
import { park, type Parking } from './park.js'
import { type Claimed, type Due, type Entry, LEASE_MS, type Terms, WaitingTable } from './waiting-table.js'

const POLL_MS = 400
const MOST_IN_HAND = 1024
/** Suspects that have not yet run under suspicion run this many at a time; after that, one at a time. */
const FIRST_SUSPECTS = 32
/** Time for what the broker has at once for a new worker to arrive, before a suspect may crash it. */
const CALM_MS = 300

/**
 * Requests that wait in PostgreSQL rather than in the prefetch window, and the way out of it to the parked ones.
 *
 * It also finds the request that crashes workers. The broker only tells that a message has been delivered before,
 * which is as true of its neighbours. So a repeated delivery moves here under a lease before it runs. If the lease
 * runs out, it is a suspect: suspects run in ever smaller company, each run counted first.
 */
export class WaitingRoom {
  readonly #table: WaitingTable
  /** The rows that this worker has leased, and the bytes of each. */
  readonly #inHand = new Map<string, number>()
  readonly #suspects = new Set<string>()
  readonly #adding: Batcher<Entry, string>
  readonly #releasing: Batcher<Terms & { id: string }>
  readonly #removing: Batcher<string>
  readonly #parking: Batcher<Parking>
  #calmSince = Infinity
  #polling: Repeater | undefined
  #renewing: Repeater | undefined

  constructor(
    private readonly runtime: Runtime,
    private readonly queues: readonly string[],
    private readonly maxHeldBytes: number,
  ) {
    const { database } = runtime
    const table = (this.#table = new WaitingTable(database.sql))
    const batcher = <Item, Result>(what: string, write: (items: Item[]) => Promise<Result[] | void>) =>
      new Batcher<Item, Result>((items) => database.persist(what, () => write(items)))
    this.#adding = batcher('store waiting requests', (entries) => table.add(entries))
    this.#releasing = batcher('postpone requests', (rows) => table.release(rows))
    this.#removing = batcher('remove finished requests', (ids) => table.remove(ids))
    this.#parking = batcher('park requests', (parkings) => park(database.sql, parkings))
  }

  /**
   * Begins to hand over the requests that are due.
   * @param isCalm Whether a crash would do least harm now. Suspects wait for that.
   */
  start(handle: (claimed: Claimed) => void, isCalm: () => boolean): void {
    const warn = (error: unknown): void => {
      if (!(error instanceof DatabaseAway))
        this.runtime.logger.warn({ error: describeError(error) }, 'Cannot read waiting requests')
    }
    const renew = async (): Promise<boolean> => {
      if (this.#inHand.size > 0) await this.#table.renew([...this.#inHand.keys()])
      return false
    }
    this.#polling = new Repeater(() => this.#poll(handle, isCalm), POLL_MS, warn)
    this.#renewing = new Repeater(renew, LEASE_MS / 4, warn)
  }

  /** Stores a request, and returns its row. */
  async add(entry: Entry): Promise<string> {
    const id = await this.#adding.add(entry)
    if (entry.leased) this.#inHand.set(id, entry.message.content.length)
    else if (entry.paused) this.#polling?.nudge()
    return id
  }

  async release(id: string, terms: Terms): Promise<void> {
    await this.#releasing.add({ id, ...terms })
    this.#letGo(id)
  }

  async remove(id: string): Promise<void> {
    await this.#removing.add(id)
    this.#letGo(id)
  }

  async park(parking: Parking): Promise<void> {
    const { job, cause, queue, row } = parking
    await this.#parking.add(parking)
    if (row) this.#letGo(row)
    this.runtime.events.emit('parked', cause)
    this.runtime.logger.warn({ id: job.request.id, operation: job.operation?.name, queue, cause }, 'Request parked')
  }

  /** Hands over no more. The leases in hand are renewed until `close`. */
  async stop(): Promise<void> {
    await this.#polling?.stop()
  }

  async close(): Promise<void> {
    await this.#renewing?.stop()
  }

  #letGo(id: string): void {
    this.#inHand.delete(id)
    this.#suspects.delete(id)
    this.#polling?.nudge()
  }

  async #poll(handle: (claimed: Claimed) => void, isCalm: () => boolean): Promise<boolean> {
    if (this.#inHand.size > MOST_IN_HAND / 2) return false
    const due = await this.#table.due(this.queues, MOST_IN_HAND / 2)
    const now = performance.now()
    this.#calmSince = isCalm() ? Math.min(this.#calmSince, now) : Infinity
    const chosen = this.#choose(due, now - this.#calmSince >= CALM_MS)
    if (chosen.length === 0) return false
    for (const claimed of await this.#table.claim(chosen)) {
      this.#inHand.set(claimed.id, claimed.message.content.length)
      if (claimed.crashes > 0) this.#suspects.add(claimed.id)
      handle(claimed)
    }
    return true
  }

  #choose(due: readonly Due[], calm: boolean): string[] {
    let bytes = 0
    for (const held of this.#inHand.values()) bytes += held
    let roomForSuspects = calm && this.#suspects.size === 0 ? FIRST_SUSPECTS : 0
    const chosen: string[] = []
    for (const row of due) {
      if (bytes >= this.maxHeldBytes) break
      const takes = !row.suspect ? 0 : row.crashes === 0 ? 1 : FIRST_SUSPECTS
      if (this.#inHand.has(row.id) || takes > roomForSuspects) continue
      roomForSuspects -= takes
      bytes += row.bytes
      chosen.push(row.id)
    }
    return chosen
  }
}
