import { randomUUID } from 'node:crypto'
import { EventEmitter } from 'node:events'
import type { Runtime } from '../chain/runtime.js'
import { Batcher } from '../core/batcher.js'
import type { Message } from '../core/message.js'
import { Repeater } from '../core/repeater.js'
import type { Statement } from '../postgres/sql.js'
import { type Parking, parkRequests } from '../store/parked.js'
import { type Claimed, claimRows } from '../store/waiting/claim.js'
import { exemptFromOverflow, LOCK_KEY_ORDER, unblockKeys } from '../store/waiting/keys.js'
import { LEASE_MS, type QueueKey, UNREAD } from '../store/waiting/row.js'
import * as rows from '../store/waiting/write.js'
import { warnUnlessAway } from './warn.js'

/** One change to the deferred and parked tables. */
interface Change {
  readonly start?: string
  readonly remove?: string | undefined
  readonly park?: Parking
  readonly release?: rows.Release
  readonly add?: rows.NewRow
  readonly addUnread?: { queue: string; message: Message }
  /** The ordering key whose first row may be another afterwards, and whether the change stalls it. */
  readonly queueKey?: QueueKey | undefined
  readonly stalls?: boolean
}

const keyOf = (queue: string, orderingKey: string | undefined): QueueKey | undefined =>
  orderingKey === undefined ? undefined : { queue, orderingKey }

/**
 * This worker's writes to the deferred table and from there to the parked one, and its leases.
 * All changes are committed in the order in which they were asked for, which is what keeps a key's requests in theirs.
 */
export class DeferredRequests extends EventEmitter<{ added: [row: rows.NewRow]; ended: [row: Claimed] }> {
  /** The rows that this worker has leased, by id. */
  readonly inHand = new Map<string, Claimed>()
  readonly #worker = randomUUID()
  readonly #changes: Batcher<Change, string | undefined>
  readonly #renewing: Repeater

  constructor(private readonly runtime: Runtime) {
    super()
    this.#changes = new Batcher((changes) => {
      const what = changes.some(({ park }) => park) ? 'park requests' : 'update deferred requests'
      return runtime.database.persist(what, () => this.#commit(changes))
    })
    this.#renewing = new Repeater(() => this.#renew(), LEASE_MS / 4, warnUnlessAway(runtime, 'Cannot renew leases'))
  }

  async add(add: rows.NewRow): Promise<void> {
    await this.#changes.add({ add, queueKey: keyOf(add.queue, add.orderingKey) })
    this.emit('added', add)
  }

  /** Stores a repeated delivery before any of the app's code sees it, and leases it. */
  async addUnread(queue: string, message: Message): Promise<Claimed> {
    const id = (await this.#changes.add({ addUnread: { queue, message } }))!
    const unread = { operation: UNREAD, orderingKey: undefined, oneWay: true, digest: undefined, addresses: [] }
    const history = { attempts: 0, failingForMs: 0, paused: undefined, watched: true, crashes: 0 }
    const row = { id, queue, message, bytes: message.content.length, ...unread, ...history }
    this.inHand.set(id, row)
    return row
  }

  /** @see claimRows */
  async claim(wanted: readonly { id: string; followers: number }[], followerBytes: number): Promise<Claimed[]> {
    const claimed = await claimRows(this.runtime.database.sql, this.#worker, wanted, followerBytes)
    // A row whose lease has lapsed under us is still being handled here.
    const fresh = claimed.filter(({ id }) => !this.inHand.has(id))
    for (const row of fresh) this.inHand.set(row.id, row)
    return fresh
  }

  markStarted({ id }: Claimed): Promise<unknown> {
    return this.#changes.add({ start: id })
  }

  /** Lets a row wait again. What `changes` leaves out stays as it is, but for the pause. */
  release(row: Claimed, changes: Partial<rows.Release>): Promise<void> {
    const release = { ...row, paused: undefined, ...changes }
    const stalls = release.orderingKey !== undefined && (release.retry ?? release.paused) !== undefined
    return this.#end(row, { release, queueKey: keyOf(row.queue, row.orderingKey ?? release.orderingKey), stalls })
  }

  remove(row: Claimed): Promise<void> {
    return this.#end(row, { remove: row.id, queueKey: keyOf(row.queue, row.orderingKey) })
  }

  /** @param row Its row in the deferred table, which goes in the same transaction. */
  async park(park: Parking, row?: Claimed): Promise<void> {
    const { requestId: id, operation, queue, cause, orderingKey } = park
    const change = {
      park,
      remove: row?.id,
      queueKey: keyOf(queue, row?.orderingKey ?? orderingKey),
      stalls: !!orderingKey,
    }
    await (row ? this.#end(row, change) : this.#changes.add(change))
    const { events, logger, operations } = this.runtime
    events.emit('parked', cause)
    const about = { id, operation: operations.has(operation) ? operation : undefined, queue, cause }
    logger.warn(about, orderingKey === undefined ? 'Request parked' : 'Request parked; its ordering key waits for it')
  }

  /** Renews no more leases. */
  close(): Promise<void> {
    return this.#renewing.stop()
  }

  async #end(row: Claimed, change: Change): Promise<void> {
    await this.#changes.add(change)
    this.inHand.delete(row.id)
    this.emit('ended', row)
  }

  /** Returns the id of each change that adds an unread row. */
  async #commit(changes: readonly Change[]): Promise<(string | undefined)[]> {
    const worker = this.#worker
    const all = <Kind extends keyof Change>(kind: Kind, among = changes): NonNullable<Change[Kind]>[] =>
      among.map((change) => change[kind]).filter((value) => value != null)
    const ifAny = <Item>(items: Item[], statement: (items: Item[], worker: string) => Statement): Statement[] =>
      items.length > 0 ? [statement(items, worker)] : []
    const stalling = changes.filter(({ stalls }) => stalls)
    const added = await this.runtime.database.transaction<{ id: string }>([
      ...ifAny(all('queueKey'), () => LOCK_KEY_ORDER),
      ...ifAny(all('start'), rows.markStarted),
      ...ifAny(all('remove'), rows.removeRows),
      ...ifAny(all('park'), parkRequests),
      ...ifAny(all('release'), rows.releaseRows),
      ...ifAny(all('add'), rows.addRows),
      ...ifAny(all('queueKey', stalling), exemptFromOverflow),
      ...ifAny(all('queueKey'), unblockKeys),
      ...ifAny(all('addUnread'), rows.addUnread),
    ])
    return changes.map(({ addUnread }) => addUnread && added.shift()!.id)
  }

  async #renew(): Promise<boolean> {
    const ids = [...this.inHand.keys()]
    if (ids.length > 0) await this.runtime.database.transaction([rows.renewLeases(ids, this.#worker)], true)
    return false
  }
}
