/**
 * The table `waiting` holds the deferred requests: those that were taken from the broker and cannot run now.
 *
 * | A row that                    | has                                                               |
 * |-------------------------------|-------------------------------------------------------------------|
 * | no worker has read yet        | an empty `operation_name`. A worker reads it, and fills in the rest |
 * | may be claimed                | a `run_at` that has come                                          |
 * | waits for its next attempt    | a later `run_at`, and `attempts`                                  |
 * | waits for a resume            | `paused_operation`                                                |
 * | waits behind its ordering key | no `run_at`. See keys.ts                                          |
 * | a worker has                  | `leased_by`, and the end of the lease in `run_at`                 |
 * | came with its key's first row | `leased_by`, and no `run_at` until it is first itself             |
 * | was in a worker that is gone  | `leased_by`, and a `run_at` that has come                         |
 *
 * `started` is null until a row has been in a worker that may have crashed. From then on the row is *watched*: `started`
 * turns true before any of the app's code sees the request, so that a lease that runs out counts as its crash.
 *
 * A worker of 0.1.0 goes by `due_at` and knows none of this, so that is infinity in every row that we have read.
 */
import { milliseconds } from '../../postgres/sql.js'

/** A worker renews its leases well within this time. One that runs out tells of a crash or a freeze. */
export const LEASE_MS = 5000
export const LEASE_END = `now() + ${milliseconds(String(LEASE_MS))}`

/** The operation of a row that no worker has read yet. */
export const UNREAD = ''

/** What reading a request tells, and its row keeps. */
export interface Description {
  readonly operation: string
  readonly orderingKey: string | undefined
  readonly oneWay: boolean
  /** Equal for copies of one request. */
  readonly digest: string | undefined
}

/** An ordering key. It holds within one queue. */
export interface QueueKey {
  readonly queue: string
  readonly orderingKey: string
}

/** Where a reply goes. */
export interface ReplyAddress {
  readonly replyTo: string
  readonly correlationId: string | undefined
}
