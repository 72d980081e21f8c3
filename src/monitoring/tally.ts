// Plain numbers, because these listeners run for every request. Metrics and samples read them when they are due.
import type { Answered, Events, ParkCause } from '../core/events.js'
import { UNKNOWN_OPERATION } from '../core/operation.js'
import { PARK_CAUSES } from '../core/park-causes.js'

/** How a request ended: 200, a stored reply, 4xx, 500 or 503. */
export const OUTCOMES = ['ok', 'replayed', 'refused', 'failed', 'unavailable'] as const
export type OutcomeLabel = (typeof OUTCOMES)[number]

const DURATION_BOUNDS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000]
const GROUP_BOUNDS = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]

/** How many values fell at or under each bound and above the one before. The last count is of those above all. */
export class Distribution {
  readonly counts: Float64Array
  sum = 0

  constructor(readonly bounds: readonly number[]) {
    this.counts = new Float64Array(bounds.length + 1)
  }

  add(value: number): void {
    let index = 0
    while (index < this.bounds.length && value > this.bounds[index]!) index++
    this.counts[index]!++
    this.sum += value
  }
}

/** One operation's totals. */
export class OperationTally {
  readonly outcomes: Record<OutcomeLabel, number> = { ok: 0, replayed: 0, refused: 0, failed: 0, unavailable: 0 }
  readonly durationsMs = new Distribution(DURATION_BOUNDS_MS)
  readonly groupSizes = new Distribution(GROUP_BOUNDS)
  retries = 0

  add({ status, replayed, durationMs }: Answered): void {
    if (replayed) this.outcomes.replayed++
    else if (status < 400) this.outcomes.ok++
    else if (status < 500) this.outcomes.refused++
    else if (status === 503) this.outcomes.unavailable++
    else this.outcomes.failed++
    this.durationsMs.add(durationMs)
  }
}

/** A worker's totals since it started. */
export class Tally {
  readonly operations = new Map<string, OperationTally>()
  // Every cause starts at zero, for an alert on an increase would miss the first of a series that was absent.
  readonly parked = Object.fromEntries(Object.keys(PARK_CAUSES).map((cause) => [cause, 0])) as Record<ParkCause, number>
  relayed = 0
  repliesLost = 0

  constructor(events: Events, operations: readonly string[]) {
    const unknown = new OperationTally()
    for (const name of operations) this.operations.set(name, new OperationTally())
    this.operations.set(UNKNOWN_OPERATION, unknown)
    const of = (name: string = UNKNOWN_OPERATION): OperationTally => this.operations.get(name) ?? unknown
    events
      .on('answered', (request) => of(request.operation).add(request))
      .on('group', (operation, size) => of(operation).groupSizes.add(size))
      .on('retried', (operation, size) => (of(operation).retries += size))
      .on('parked', (cause) => this.parked[cause]++)
      .on('relayed', (count) => (this.relayed += count))
      .on('replyLost', () => this.repliesLost++)
  }
}
