import type { Outcome } from '../core/outcome.js'
import type { Entry } from './entry.js'

/** Lets only one copy of a request run at a time. The others wait for its outcome. */
export class InFlightCopies {
  readonly #firsts = new Map<string, Entry>()

  /** Makes an entry wait for an earlier copy of its request, if there is one. Otherwise it is the first from now on. */
  follow(entry: Entry): boolean {
    const { replyKey: key } = entry.request
    if (key === undefined) return false
    const first = this.#firsts.get(key)
    if (first) (first.copies ??= []).push(entry)
    else this.#firsts.set(key, entry)
    return first !== undefined
  }

  /** Ends an entry's time as the first copy, and returns those that waited for it. */
  release(entry: Entry): Entry[] {
    const { replyKey: key } = entry.request
    if (key !== undefined && this.#firsts.get(key) === entry) this.#firsts.delete(key)
    const copies = entry.copies?.filter(({ state }) => state === 'copy') ?? []
    entry.copies = undefined
    return copies
  }
}

/** The outcome that a copy takes over from the first. Without one it needs an attempt of its own. */
export function sharedOutcome(copy: Entry, { request: first }: Entry, outcome: Outcome): Outcome | undefined {
  const { fingerprint, delegated, oneWay } = copy.request
  if (fingerprint !== first.fingerprint || delegated !== first.delegated) return undefined
  if (outcome.processedAt) return { ...outcome, replayed: true }
  return outcome.failure?.code === 'internal' && !copy.fault && !oneWay && !first.oneWay ? outcome : undefined
}
