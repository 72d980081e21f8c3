import type { Job } from './job.js'
import { Lane } from './lane.js'
import type { Operation } from './operation.js'

const SET_SIZE = 256
/** Below the 64 subtransactions that PostgreSQL keeps in shared memory, with room for the handlers' own. */
const SHARED_SIZE = 48
/** Requests with transactions of their own share only the resend check, and a connection. */
const OWN_SIZE = 16
const GROUP_WIDTH = 4
const PATIENT_MS = 1000
const HASTY_MS = 100
const SPLIT_MS = 25

/** A group's leave to take a connection. */
export interface Turn {
  readonly jobs: Job[]
  readonly lane: Lane
  /** How long its statements may wait for a lock. */
  readonly lockTimeoutMs: number
  readonly patient: boolean
  slow: boolean
}

/**
 * Decides which jobs run together, and when.
 *
 * The unsettled jobs of an ordering key form a list. Only its first is in a lane; the others join that one's group
 * or wait until they are first. At most half the connections wait patiently for locks. A job that has timed out on
 * one moves to a lane of its own, where it takes turns on that half, so that the rest stay free for other work.
 */
export class Scheduler {
  readonly #lanes = new Map<Operation | undefined, Lane>()
  readonly #contended = new Lane(1, Infinity)
  readonly #alone = new Lane(1, 1)
  /** In the order in which they get their next turn. */
  readonly #rota: Lane[] = []
  readonly #lastOfKey = new Map<string, Job>()
  readonly #mostPatient: number
  #running = 0
  #patient = 0
  #exclusive = false

  constructor(private readonly slots: number) {
    this.#mostPatient = Math.max(1, Math.floor(slots / 2))
  }

  /** Whether a connection is free, with nothing here to use it for. */
  get hungry(): boolean {
    return this.#running < this.slots && !this.#rota.some((lane) => lane.hasWork)
  }

  /** Puts a new job behind the others of its ordering key. A copy only keeps its place there, until it is put back. */
  add(job: Job, state: 'waiting' | 'copy' = 'waiting'): void {
    job.state = state
    if (job.orderingKey !== undefined) {
      job.before = this.#lastOfKey.get(job.orderingKey)
      if (job.before) job.before.after = job
      this.#lastOfKey.set(job.orderingKey, job)
    }
    if (!job.before && state === 'waiting') this.#laneOf(job).ready.push(job)
  }

  /** Takes jobs back from a group, ahead of those that have not run yet. */
  putBack(jobs: readonly Job[]): void {
    for (const job of jobs.toReversed()) {
      job.state = 'waiting'
      if (job.before) continue
      const lane = this.#laneOf(job)
      if (lane === this.#contended) lane.ready.push(job)
      else lane.ready.unshift(job)
    }
  }

  /** Forgets a settled job, which may let the next of its ordering key run. */
  remove(job: Job): void {
    const { before, after, orderingKey } = job
    if (orderingKey === undefined) return
    job.before = job.after = undefined
    if (before) before.after = after
    if (after) {
      after.before = before
      if (!before && after.state === 'waiting') this.#laneOf(after).ready.push(after)
    } else if (before) this.#lastOfKey.set(orderingKey, before)
    else this.#lastOfKey.delete(orderingKey)
  }

  /** The next group that may start. */
  next(): Turn | undefined {
    const lane = this.#running < this.slots && !this.#exclusive ? this.#nextLane() : undefined
    if (!lane) return undefined
    const jobs = lane.take((job) => this.#laneOf(job) === lane)
    const first = jobs[0]!
    const asSet = jobs.length > 1 && (first.fault !== undefined || first.operation?.form === 'set')
    const patient = !asSet && this.#patient < this.#mostPatient
    let lockTimeoutMs = patient ? PATIENT_MS : asSet && first.limit < Infinity ? SPLIT_MS : HASTY_MS
    if (lane === this.#contended) {
      const share = Math.round(PATIENT_MS / (1 + lane.ready.length / this.#mostPatient))
      lockTimeoutMs = Math.max(SPLIT_MS, patient ? share : 0)
    }
    this.#running++
    lane.brisk++
    if (patient) this.#patient++
    this.#exclusive = lane === this.#alone
    return { jobs, lane, lockTimeoutMs, patient, slow: false }
  }

  /** A slow group no longer counts against its lane's width. */
  markSlow(turn: Turn): void {
    if (!turn.slow) turn.lane.brisk--
    turn.slow = true
  }

  finish(turn: Turn): void {
    this.markSlow(turn)
    this.#running--
    if (turn.patient) this.#patient--
    this.#exclusive = false
  }

  #nextLane(): Lane | undefined {
    if (this.#alone.hasWork) return this.#running === 0 ? this.#alone : undefined
    const index = this.#rota.findIndex((lane) => lane.hasWork && lane.hasRoom)
    // The patient places may all be held by handlers that are merely slow, so one brief turn is always allowed.
    // The last connection goes to other work, if there is any.
    const hasPlace = this.#patient < this.#mostPatient
    const spare = index < 0 || this.slots - this.#running > 1 || (hasPlace && this.slots > 1)
    const mayWait = spare && (hasPlace || this.#contended.brisk === 0)
    if (mayWait && this.#contended.hasWork) return this.#contended
    if (index < 0) return undefined
    this.#rota.push(...this.#rota.splice(index, 1))
    return this.#rota.at(-1)
  }

  #laneOf(job: Job): Lane {
    if (job.contended) return this.#contended
    if (job.alone && !job.fault) return this.#alone
    // Jobs with a fault reach no handler, so those of all operations can go together.
    const operation = job.fault ? undefined : job.operation
    let lane = this.#lanes.get(operation)
    if (!lane) {
      if (operation?.form === 'own') lane = new Lane(OWN_SIZE, this.slots, this.slots, true)
      else if (operation?.form === 'shared') lane = new Lane(SHARED_SIZE, GROUP_WIDTH, this.slots, true)
      else lane = new Lane(SET_SIZE, GROUP_WIDTH)
      this.#lanes.set(operation, lane)
      this.#rota.push(lane)
    }
    return lane
  }
}
