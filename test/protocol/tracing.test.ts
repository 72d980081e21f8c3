import { context, propagation, SpanKind, trace } from '@opentelemetry/api'
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node'
import { expect } from 'chai'
import { connect } from '../../src/client/index.js'
import { handler } from '../../src/index.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

describe('a trace', () => {
  const site = useSite()
  const exporter = new InMemorySpanExporter()
  before(() => new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register())
  after(() => [trace, context, propagation].forEach((api) => api.disable()))

  it('runs from the client through the handler and the outbox to the next worker', async () => {
    const next = site.newQueue()
    const first = handler({
      run(_, { publish }) {
        trace.getTracer('app').startSpan('own work').end()
        publish('', next, {}, { type: 'second' })
      },
    })
    await site.serve({ handlers: { first, second: handler({ run: () => null }) }, queues: [site.queue, next] })
    const client = await connect({ amqpUrl: site.amqpUrl, queue: site.queue })
    site.defer(() => client.close())
    await client.call('first', {}, { id: 'traced' })
    await until(() => exporter.getFinishedSpans().length === 5)

    const named = (name) => exporter.getFinishedSpans().find((span) => span.name === name)!
    const parentOf = (name) => named(name).parentSpanContext!.spanId
    const idOf = (name) => named(name).spanContext().spanId
    expect(parentOf(`process ${site.queue}`)).to.equal(idOf(`send ${site.queue}`))
    expect(parentOf('own work')).to.equal(idOf(`process ${site.queue}`))
    expect(parentOf(`send ${next}`)).to.equal(idOf(`process ${site.queue}`))
    expect(parentOf(`process ${next}`)).to.equal(idOf(`send ${next}`))
    expect(named(`send ${next}`).attributes['messaging.rabbitmq.destination.routing_key']).to.equal(next)
    expect(named(`process ${site.queue}`).kind).to.equal(SpanKind.CONSUMER)
    expect(named(`process ${site.queue}`).attributes).to.include({
      'messaging.system': 'rabbitmq',
      'messaging.rabbitmq.destination.routing_key': site.queue,
      'messaging.message.id': 'traced',
      'reprise.operation': 'first',
      'reprise.status': 200,
    })
  })
})
