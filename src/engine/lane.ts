import type { Job } from './job.js'

/** A request in a shared transaction that takes longer is taken to be waiting, not working. */
const WAITING_MS = 2
const MOST_BYTES = 4 * 1024 * 1024

/** Jobs that may be grouped with each other, and the limits on their groups. */
export class Lane {
  /** Only jobs that lead their ordering key. It may also hold jobs that were withdrawn. */
  readonly ready: Job[] = []
  /** Its running transactions that are not yet slow. A slow one does not keep the next from starting. */
  brisk = 0
  #width: number
  /** How many jobs a group takes at present. It creeps back up to `size`. */
  #room: number
  /** About the least that a request has taken of late. Unlike the mean, it does not rise with our own load. */
  #quickestMs = Infinity

  constructor(
    /** The most jobs in a group. */
    readonly size: number,
    /** How many brisk transactions it runs at once: as a rule, and at most. */
    private readonly usual: number,
    private readonly widest = usual,
    /** A group's jobs run one after another, so the waiting ones are spread over the whole width. */
    private readonly serial = false,
  ) {
    this.#width = Math.min(usual, widest)
    this.#room = size
  }

  get hasWork(): boolean {
    while (this.ready.length > 0 && this.ready[0]!.state !== 'waiting') this.ready.shift()
    return this.ready.length > 0
  }

  /** Whether another transaction should start. A third set needs a good load: larger ones cost less per job. */
  get hasRoom(): boolean {
    return this.brisk < Math.floor(this.#width) && (this.serial || this.brisk < 2 || this.ready.length >= this.size / 2)
  }

  /**
   * Hears how a shared transaction went. Quick requests that meet on the same rows go faster on fewer connections.
   * Those that mostly wait, as for a distant database, need many, and so give way by sharing less.
   */
  adapt(metOthers: boolean, quickestMs: number): void {
    this.#quickestMs = Math.min(quickestMs, this.#quickestMs * 1.1)
    if (this.#quickestMs > WAITING_MS) {
      this.#width = this.widest
      if (metOthers) this.#room = Math.max(1, this.#room / 4)
    } else {
      const usual = Math.min(this.widest, this.usual)
      this.#width = Math.max(1, Math.min(usual, this.#width + (metOthers ? -1 : 0.05)))
      this.#room = this.size
    }
  }

  /** Takes the next group, each job followed by those of its ordering key that `belongs` to this lane. */
  take(belongs: (job: Job) => boolean): Job[] {
    const group: Job[] = []
    this.#room = Math.min(this.size, this.#room * 1.01)
    let room = Math.min(Math.floor(this.#room), this.serial ? Math.ceil(this.ready.length / this.#width) : Infinity)
    let bytes = 0
    const fits = (job: Job): boolean => group.length < Math.min(room, job.limit) && bytes < MOST_BYTES
    let taken = 0
    for (const leader of this.ready) {
      if (leader.state === 'waiting' && !fits(leader)) break
      taken++
      for (let job: Job | undefined = leader; job?.state === 'waiting' && belongs(job) && fits(job); job = job.after) {
        job.state = 'running'
        group.push(job)
        room = Math.min(room, job.limit)
        bytes += job.bytes
      }
    }
    this.ready.splice(0, taken)
    return group
  }
}
