import { unlessLate } from '../core/timeout.js'

/** How long in all a worker whose requests are finished waits on servers that may be blocking or gone. */
const GRACE_MS = 3000

/** The steps of a worker's stop. They run in reverse, so that each part stops while those it depends on still work. */
export class Shutdown {
  readonly #steps: (() => Promise<unknown>)[] = []
  #running: Promise<void> | undefined
  #graceEnds: number | undefined

  add(step: () => Promise<unknown>): void {
    this.#steps.push(step)
  }

  /** Waits for `work` for what is left of the grace. Even after that it gets a moment, for its own server may be well. */
  briefly(work: Promise<unknown>): Promise<unknown> {
    this.#graceEnds ??= performance.now() + GRACE_MS
    return unlessLate(Math.max(GRACE_MS / 10, this.#graceEnds - performance.now()), work)
  }

  /** Runs the steps, once. */
  run(): Promise<void> {
    return (this.#running ??= this.#runSteps())
  }

  async #runSteps(): Promise<void> {
    for (const step of this.#steps.toReversed()) await step()
  }
}
