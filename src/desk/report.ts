import { SpanKind, trace } from '@opentelemetry/api'
import type { Message as Delivery } from 'amqplib'
import type { Job } from '../engine/job.js'
import type { Outcome } from '../engine/outcome.js'
import type { Runtime } from '../engine/runtime.js'
import { errorFields } from '../logger.js'
import { endSpan, extractTrace, messagingAttributes, tracer, tracingEnabled } from '../tracing.js'
import type { Submission } from './submission.js'

/** Starts the request's span, if there is an SDK to record it. */
export function startTrace(job: Job<Submission>, queue = 'direct'): void {
  if (!tracingEnabled()) return
  const { id, headers } = job.request
  const parent = extractTrace(headers)
  // A request from a table or a file has none.
  const routingKey = (job.origin.message as Partial<Delivery>).fields?.routingKey
  const attributes = messagingAttributes('process', queue, routingKey, id, job.operation?.name)
  job.trace = trace.setSpan(
    parent,
    tracer().startSpan(`process ${queue}`, { kind: SpanKind.CONSUMER, attributes }, parent),
  )
}

/** Tells the span, the listeners and the log how a request ended. No body is in any of them. */
export function report(job: Job, outcome: Outcome | undefined, { events, logger }: Runtime): void {
  const span = job.trace && trace.getSpan(job.trace)
  if (!outcome) return span?.end()
  const { status, replayed, failure } = outcome
  const { id, user } = job.request
  const answered = {
    operation: job.operation?.name,
    id,
    user: user < 0 ? undefined : user,
    status,
    replayed,
    durationMs: performance.now() - job.arrivedAt,
  }
  if (span) {
    span.setAttributes({ 'reprise.status': status, 'reprise.replayed': replayed })
    endSpan(span, status >= 500 ? String(status) : undefined)
  }
  events.emit('answered', answered)
  if (failure?.code === 'internal') logger.error({ ...answered, ...errorFields(failure.cause) }, 'Request failed')
  else if (failure)
    logger[status === 503 ? 'debug' : 'info']({ ...answered, code: failure.code }, 'Request turned away')
  else logger.debug(answered, 'Request answered')
}
