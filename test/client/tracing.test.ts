import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node'
import { expect } from 'chai'
import { extractTrace, tracer, tracingEnabled } from '../../src/core/tracing.js'
import { failureOf, useScriptedWorker } from './scripted.js'

describe("a client's tracing", () => {
  const worker = useScriptedWorker()
  afterEach(() => [trace, context, propagation].forEach((api) => api.disable()))

  it('adds nothing without an SDK', async () => {
    worker.onRequest = worker.echo
    await (await worker.client()).call('pay', 1)
    expect(tracingEnabled()).to.equal(false)
    expect(worker.received[0].properties.headers).to.have.keys('sent-at')
  })

  it('makes one span per call under the active one, and passes it on', async () => {
    const exporter = new InMemorySpanExporter()
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register()
    worker.onRequest = (message) => worker.fail(message, 500, 'internal')
    const client = await worker.client()
    const parent = await tracer().startActiveSpan('checkout', async (span) => {
      await failureOf(client.call('pay', 1, { id: 'p' }))
      return span.spanContext()
    })
    const [span] = exporter.getFinishedSpans()
    expect(span).to.include({ name: `send ${worker.queue}`, kind: SpanKind.CLIENT })
    expect(span.parentSpanContext.spanId).to.equal(parent.spanId)
    expect(span.status.code).to.equal(SpanStatusCode.ERROR)
    expect(span.attributes).to.include({ 'messaging.system': 'rabbitmq', 'messaging.message.id': 'p' })
    expect(span.attributes['messaging.rabbitmq.destination.routing_key']).to.equal(worker.queue)
    const passed = trace.getSpanContext(extractTrace(worker.received[0].properties.headers))
    expect(passed).to.include({ traceId: parent.traceId, spanId: span.spanContext().spanId })
  })
})
