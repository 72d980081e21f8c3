import type { PublishResult } from '../amqp/confirm-publisher.js'
import type { Runtime } from '../chain/runtime.js'
import type { ParkCause } from '../core/events.js'
import { type Failure, isRefusal, Paused } from '../core/failure.js'
import type { Message } from '../core/message.js'
import type { Outcome } from '../core/outcome.js'
import { replyOf } from '../core/reply.js'
import type { Request } from '../core/request.js'
import { nextDelay, retryPolicy } from '../core/retry-policy.js'
import { describeError } from '../core/setup-error.js'
import type { RequestProcessor } from '../engine/request-processor.js'
import type { Source } from '../engine/source.js'
import type { Journal } from './journal.js'
import type { Receipt } from './receipt.js'
import type { ReplyPublisher } from './reply-publisher.js'

/** A request that this worker has in hand, from the broker or from the deferred table. */
export interface Delivery {
  readonly message: Message
  readonly source: Source
  readonly receipt: Receipt
}

/** What all deliveries use. */
export interface Services {
  readonly processor: RequestProcessor
  readonly replies: ReplyPublisher
  readonly journal: Journal | undefined
  /** The worker's limit on attempts, for handlers without `retry`. */
  readonly oneWayAttempts: number | undefined
}

/**
 * A delivery's whole life: it is processed and answered, and then acknowledged, deferred or parked.
 * It rejects only if the worker stops without its database. The request then stays where it was, and comes again.
 */
export function handleDelivery({ message, source, receipt }: Delivery, services: Services): Promise<void> {
  const { processor, journal } = services
  // With `await`, thousands of prefetched requests would each keep a frame here, for the garbage collector to copy.
  return processor.process(message, source).then(async ({ request, outcome, releaseKey }) => {
    try {
      if (outcome === 'withdrawn') return await receipt.requeue(request)
      if (outcome === 'overflow') return await receipt.defer(request, { overflow: true })
      if (outcome === 'behind-key') return await receipt.defer(request, {})

      const { failure } = outcome
      const isStored = outcome.processedAt !== undefined
      if (journal && isStored) await record(message, request, outcome, journal, processor.runtime)

      const hasCrashedTooOften = failure?.code === 'parked' && failure === source.fault
      if (hasCrashedTooOften) {
        await receipt.park(request, 'crash', 'It was running each time that workers crashed or froze.')
        if (!request.oneWay) await reply(request, outcome, receipt, services)
        return
      }

      if (!request.oneWay) {
        const sent = await reply(request, outcome, receipt, services)
        if (sent.kind === 'confirmed') return receipt.finish()
        const reason = 'reason' in sent ? sent.reason : 'The broker refused the reply. Is its queue full?'
        return await deferOrPark(request, 'reply-refused', reason, receipt, services)
      }

      // Nobody hears of a one-way request's failure, so the request is kept.
      if (!failure || isStored) return receipt.finish()
      if (failure instanceof Paused) return await receipt.defer(request, { paused: request.info.operation })
      const cause = causeOf(failure)
      if (cause === 'failed') return await deferOrPark(request, cause, detailOf(failure), receipt, services)
      return await receipt.park(request, cause, detailOf(failure))
    } finally {
      releaseKey?.()
    }
  })
}

/**
 * Writes a stored outcome to the journal before anyone hears of it. A replayed one is written too, because the worker
 * that committed it may have crashed before writing its own journal.
 */
function record(
  message: Message,
  { info }: Request,
  { processedAt, status, replayed }: Outcome,
  journal: Journal,
  { database }: Runtime,
): Promise<void> | undefined {
  if (status === 410) return undefined
  const entry = { ...info, id: info.id!, message, status, replayed, processedAt: processedAt! }
  return database.persist('write the journal', () => journal.append(entry))
}

/** Sends the reply to each of the request's addresses. Returns the worst result. */
function reply(request: Request, outcome: Outcome, { addresses }: Receipt, services: Services): Promise<PublishResult> {
  const sent = addresses.map((address, index) => {
    // The later addresses are those of copies, which get a stored reply as resends do.
    const own = index > 0 && outcome.processedAt ? { ...outcome, replayed: true } : outcome
    return services.replies.send(address, replyOf(request, own, services.processor.runtime.headerNames))
  })
  if (sent.length === 1) return sent[0]!
  return Promise.all(sent).then((results) => results.find(({ kind }) => kind !== 'confirmed') ?? results[0]!)
}

/** Defers a request until its next attempt, or parks it if it has had its last. */
function deferOrPark(
  request: Request,
  cause: ParkCause,
  error: string,
  receipt: Receipt,
  services: Services,
): Promise<void> {
  const failures = { attempts: receipt.attempts + 1, failingForMs: receipt.failingForMs }
  const delayMs = nextDelay(request.operation?.retry ?? retryPolicy(), failures, services.oneWayAttempts)
  return delayMs === undefined
    ? receipt.park(request, cause, error)
    : receipt.defer(request, { retry: { delayMs, error } })
}

function causeOf(failure: Failure): ParkCause {
  if (isRefusal(failure) || failure.status === 403) return 'refused'
  if (failure.status < 500) return 'invalid'
  return failure.code === 'parked' ? 'crash' : 'failed'
}

const detailOf = ({ status, code, message, cause }: Failure): string =>
  code === 'internal' ? describeError(cause) : `${status} ${code}: ${message}`
