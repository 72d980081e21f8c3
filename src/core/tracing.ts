import {
  type Attributes,
  type Context,
  context,
  propagation,
  type ProxyTracerProvider,
  ROOT_CONTEXT,
  type Span,
  SpanStatusCode,
  type TextMapGetter,
  trace,
  type Tracer,
} from '@opentelemetry/api'
import { headerText } from './headers.js'

const SCOPE = 'reprise-mq'

/** Whether an OpenTelemetry SDK is registered. Ask first, and without one no span or attribute need be built. */
export function tracingEnabled(): boolean {
  const provider: Partial<ProxyTracerProvider> = trace.getTracerProvider()
  return !provider.getDelegateTracer || provider.getDelegateTracer(SCOPE) !== undefined
}

/** Reprise's tracer. It is looked up each time, for the SDK may be registered after this module is loaded. */
export const tracer = (): Tracer => trace.getTracer(SCOPE)

/** A copy of `headers` with the trace context of `span`, or else of the active span. */
export function injectTrace(headers?: Readonly<Record<string, unknown>>, span?: Span): Record<string, unknown> {
  const carrier = { ...headers }
  propagation.inject(span ? trace.setSpan(context.active(), span) : context.active(), carrier)
  return carrier
}

const getter: TextMapGetter<Readonly<Record<string, unknown>>> = {
  keys: Object.keys,
  get: (headers, name) => headerText(headers[name]),
}

/** The trace context in a message's headers, as the parent for a span. */
export const extractTrace = (headers: Readonly<Record<string, unknown>> = {}): Context =>
  propagation.extract(ROOT_CONTEXT, headers, getter)

/** A span's attributes by OpenTelemetry's messaging conventions. */
export const messagingAttributes = (
  action: 'send' | 'process',
  destination: string,
  routingKey: string | undefined,
  id: string | undefined,
  operation: string | undefined,
): Attributes => ({
  'messaging.system': 'rabbitmq',
  'messaging.operation.name': action,
  'messaging.operation.type': action,
  'messaging.destination.name': destination,
  'messaging.rabbitmq.destination.routing_key': routingKey || undefined,
  'messaging.message.id': id,
  'reprise.operation': operation,
})

/** Ends a span, as failed if there is an `errorType`: a status or a code, never a caller's text. */
export function endSpan(span: Span, errorType?: string): void {
  if (errorType) span.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR })
  span.end()
}
