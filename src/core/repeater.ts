/** Repeats a round of work: at once while it finds something to do or is nudged, and otherwise after a rest. */
export class Repeater {
  #stopped = false
  #nudged = false
  #wake: (() => void) | undefined
  readonly #running: Promise<void>

  /** @param round Returns whether there may be more to do. */
  constructor(round: () => Promise<boolean>, restMs: number, onError: (error: unknown) => void) {
    const repeat = async (): Promise<void> => {
      while (!this.#stopped) {
        this.#nudged = false
        let failed = false
        const more = await round().catch((error: unknown) => {
          failed = true
          onError(error)
        })
        if (this.#stopped || (!failed && (more || this.#nudged))) continue
        await new Promise<void>((resolve) => {
          const timer = setTimeout(resolve, restMs)
          this.#wake = () => resolve(clearTimeout(timer))
        })
      }
    }
    this.#running = Promise.resolve().then(repeat)
  }

  nudge(): void {
    this.#nudged = true
    this.#wake?.()
  }

  /** Resolves when the round in progress has ended. */
  stop(): Promise<void> {
    this.#stopped = true
    this.#wake?.()
    return this.#running
  }
}
