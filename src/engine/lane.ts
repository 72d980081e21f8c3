import type { Job } from './job.js'

const MOST_BYTES = 4 * 1024 * 1024

/** Jobs that may be grouped with each other, and the limits on their groups. */
export class Lane {
  /** Only jobs that lead their ordering key. It may also hold jobs that were withdrawn. */
  readonly ready: Job[] = []
  /** Its running transactions that are not yet slow. A slow one does not keep the next from starting. */
  brisk = 0
  #width: number

  constructor(
    /** The most jobs in a group. */
    readonly size: number,
    /** The most brisk transactions at once. */
    private readonly widest: number,
    /** Its jobs run one after another, so a group takes only its share of what this many connections could run. */
    private readonly spread?: number,
  ) {
    this.#width = widest
  }

  get hasWork(): boolean {
    while (this.ready.length > 0 && this.ready[0]!.state !== 'waiting') this.ready.shift()
    return this.ready.length > 0
  }

  /** Whether another transaction should start. Beyond two, only for a good load: larger groups cost less per job. */
  get hasRoom(): boolean {
    if (this.spread) return true
    return this.brisk < Math.floor(this.#width) && (this.brisk < 2 || this.ready.length >= this.size / 2)
  }

  /** Shared transactions that meet on the same rows go faster on fewer connections. */
  adapt(metOthers: boolean): void {
    this.#width = metOthers ? Math.max(1, this.#width - 1) : Math.min(this.widest, this.#width + 0.05)
  }

  /** Takes the next group, each job followed by those of its ordering key that `belongs` to this lane. */
  take(belongs: (job: Job) => boolean): Job[] {
    const group: Job[] = []
    let room = this.spread ? Math.min(this.size, Math.floor(this.ready.length / this.spread) || 1) : this.size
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
