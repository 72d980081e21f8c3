import type { Logger } from '../../core/logger.js'
import type { Outgoing, Target } from '../../store/outbox.js'

/** Routing keys may be without number. Past this many, further targets' messages just wait one by one. */
const MOST_TARGETS = 1000

const nameOf = ({ exchange, routingKey }: Target): string => `${exchange}\0${routingKey}`

/**
 * The targets that the broker is taking no messages for. Their messages are passed over, so that they hold up no
 * others. One message of each, its probe, is retried until it gets through.
 */
export class FailingTargets {
  readonly #targets = new Map<string, Target & { readonly probe: string }>()

  constructor(private readonly logger: Logger) {}

  get all(): (Target & { readonly probe: string })[] {
    return [...this.#targets.values()]
  }

  has(target: Target): boolean {
    return this.#targets.size > 0 && this.#targets.has(nameOf(target))
  }

  add(message: Outgoing, error: string): void {
    const { id, exchange, routingKey } = message
    if (this.has(message) || this.#targets.size >= MOST_TARGETS) return
    this.#targets.set(nameOf(message), { exchange, routingKey, probe: id })
    this.logger.warn({ exchange, routingKey, error }, 'An outbox target takes no messages; they wait, and others go on')
  }

  /** Forgets the targets whose probes are not among the `unsent`: sent by some worker, or parked. Returns how many. */
  keepOnly(asked: readonly Target[], unsent: ReadonlySet<string>): number {
    const over = asked.filter((target) => !unsent.has(this.#targets.get(nameOf(target))!.probe))
    for (const { exchange, routingKey } of over) {
      this.#targets.delete(nameOf({ exchange, routingKey }))
      this.logger.info({ exchange, routingKey }, 'Sending to an outbox target again')
    }
    return over.length
  }
}
