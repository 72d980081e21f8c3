import { type Context, SpanKind, trace } from '@opentelemetry/api'
import type { Runtime } from '../chain/runtime.js'
import type { RequestInfo } from '../core/context.js'
import { errorFields } from '../core/logger.js'
import type { Message } from '../core/message.js'
import type { Outcome } from '../core/outcome.js'
import type { Request } from '../core/request.js'
import { endSpan, extractTrace, messagingAttributes, tracer, tracingEnabled } from '../core/tracing.js'
import type { NotRun } from './source.js'

/** Starts a request's span, if there is an SDK to record it. */
export function startTrace(
  { id, headers }: RequestInfo,
  operation: string | undefined,
  message: Message,
  queue = 'direct',
): Context | undefined {
  if (!tracingEnabled()) return undefined
  const parent = extractTrace(headers)
  const attributes = messagingAttributes('process', queue, message.fields?.routingKey, id, operation)
  return trace.setSpan(parent, tracer().startSpan(`process ${queue}`, { kind: SpanKind.CONSUMER, attributes }, parent))
}

/** Tells the span, the listeners and the log how a request ended. No body is in any of them. */
export function report(
  request: Request,
  outcome: Outcome | NotRun,
  arrivedAt: number,
  { events, logger }: Runtime,
): void {
  const span = request.trace && trace.getSpan(request.trace)
  if (typeof outcome === 'string') return span?.end()
  const { status, replayed, failure } = outcome
  const { id, user } = request.info
  const answered = {
    operation: request.operation?.name,
    id,
    user: user < 0 ? undefined : user,
    status,
    replayed,
    durationMs: performance.now() - arrivedAt,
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
