import type { ChannelModel } from 'amqplib'
import { Broker } from '../amqp/broker.js'
import { probeQueue } from '../amqp/probe.js'
import { ReconnectingConnection, type Session } from '../amqp/reconnecting-connection.js'
import { checkOptions } from '../core/check-options.js'
import type { Sql } from '../core/sql.js'
import { setting } from '../core/settings.js'
import { describeError } from '../core/setup-error.js'
import { RequestProcessor } from '../engine/request-processor.js'
import { startMonitoring } from '../monitoring/index.js'
import { Consumer } from './consumer.js'
import { DeferredPoller } from './deferred-poller.js'
import { DeferredRequests } from './deferred-requests.js'
import { Dispatcher } from './dispatcher.js'
import { Journal } from './journal.js'
import { type QueueOptions, queuesOf, SERVE_OPTIONS, type ServeOptions, type Worker } from './options.js'
import { Relay } from './outbox/relay.js'
import { ReplyPublisher } from './reply-publisher.js'
import { startRetention } from './retention.js'
import { Shutdown } from './shutdown.js'

/** Time for what the broker has for a new worker to arrive, before a row that may crash it is claimed. */
const SETTLE_MS = 300
/** How often a stopping worker looks for requests that have not started. */
const WITHDRAW_MS = 20

/**
 * Starts a worker, and resolves once it is consuming. It traps no signal and migrates nothing.
 * @throws SetupError that says what to do, if a setting is wrong or a server cannot be used.
 */
export async function serve(options: ServeOptions): Promise<Worker> {
  checkOptions('serve()', options, SERVE_OPTIONS)
  const broker = new Broker(options)
  const queues = queuesOf(options)
  const processor = await RequestProcessor.open(options)
  const shutdown = new Shutdown()
  shutdown.add(() => processor.close())
  try {
    const { httpPort, isReady } = await start(options, queues, broker, processor, shutdown)
    return {
      events: processor.runtime.events,
      httpPort,
      get ready() {
        return isReady()
      },
      stop: () => shutdown.run(),
    }
  } catch (error) {
    await shutdown.run()
    throw error
  }
}

async function start(
  options: ServeOptions,
  queues: readonly QueueOptions[],
  broker: Broker,
  processor: RequestProcessor,
  shutdown: Shutdown,
): Promise<{ httpPort: number | undefined; isReady: () => boolean }> {
  const { runtime, engine } = processor
  const { database, events, logger, operations, horizonMs } = runtime
  const { queueType = setting('queueType'), maxHeldBytes = setting('maxHeldBytes') } = options
  const { oneWayAttempts = setting('oneWayAttempts'), retentionMs = setting('retention') } = options
  const {
    journal: folder = setting('journal'),
    httpPort = setting('httpPort'),
    httpHost = setting('httpHost'),
  } = options
  const names = queues.map(({ name }) => name)

  const journal = folder === undefined ? undefined : await Journal.open(folder)
  shutdown.add(async () => journal?.close())

  // The broker can stop reading a connection that publishes, so replies, the outbox and each queue have their own.
  const publishOn = async (what: string, attach: (session: Session) => void): Promise<ReconnectingConnection> => {
    const connection = new ReconnectingConnection(broker, {
      name: `reprise publishing ${what}`,
      setup: async (session) => attach(session),
      onDown: (reason) => logger.warn({ error: describeError(reason) }, `Not publishing ${what}; reconnecting`),
    })
    shutdown.add(() => connection.close())
    await connection.open()
    return connection
  }
  const replies = new ReplyPublisher(runtime, maxHeldBytes)
  let forReplies: ChannelModel | undefined
  const replying = await publishOn('replies', ({ connection }) => replies.attach((forReplies = connection)))
  const relay = new Relay(runtime, broker.login)
  const stopRelay = (): Promise<unknown> => shutdown.briefly(relay.stop())
  await publishOn('the outbox', (session) => relay.attach(session)).finally(() => shutdown.add(stopRelay))

  const deferred = new DeferredRequests(runtime)
  shutdown.add(() => shutdown.briefly(deferred.close()))
  const dispatcher = new Dispatcher({ processor, replies, journal, oneWayAttempts }, deferred, queues)
  const consumers = names.map((queue) => new Consumer(broker, dispatcher, { queue, queueType, maxHeldBytes, logger }))
  const isReady = (): boolean => replying.up && consumers.every(({ up }) => up) && database.awaySince === undefined

  const served = [...operations.keys()]
  const monitoring = await startMonitoring({
    events,
    sql: database.sql,
    queues: names,
    operations: served,
    isReady,
    queueDepth: async (queue) =>
      replying.up ? (await probeQueue(forReplies!, queue)).counts?.messageCount : undefined,
    httpPort,
    httpHost,
    logger,
  })
  shutdown.add(() => shutdown.briefly(monitoring.stop()))

  // A purge may be slow, and must not keep leases from being renewed on the housekeeping connection.
  const sql: Sql = (text, values) => engine.inSlot(() => database.slowSql(text, values))
  const declared = [...operations.values()].flatMap(({ definition }) => definition.purge ?? [])
  const tasks = [...declared, ...(options.purgeTasks ?? [])]
  const retention = startRetention({ sql, replyTable: options.replyTable, retentionMs, horizonMs, tasks, logger })
  shutdown.add(() => shutdown.briefly(retention.stop()))

  const poller = new DeferredPoller(runtime, deferred, {
    queues: names,
    mostBytes: maxHeldBytes,
    onClaimed: (row) => dispatcher.receiveClaimed(row),
    mayRiskCrash: () =>
      isReady() && !dispatcher.holdsRedeliveries && consumers.every(({ upForMs }) => upForMs >= SETTLE_MS),
  })
  shutdown.add(async () => {
    const ceased = Promise.all([poller.stop(), ...consumers.map((consumer) => consumer.stop())])
    // More may turn up: from a last look at the deferred table, or out of a shared transaction that is slow.
    const withdrawing = setInterval(() => engine.withdraw(() => true), WITHDRAW_MS)
    engine.withdraw(() => true)
    await engine.drain()
    await shutdown.briefly(ceased.then(() => dispatcher.idle()))
    clearInterval(withdrawing)
    await shutdown.briefly(Promise.all(consumers.map((consumer) => consumer.flush())))
    await Promise.all(consumers.map((consumer) => consumer.close()))
  })
  await poller.caughtUp
  for (const consumer of consumers) await consumer.open()
  logger.info({ queues: names, operations: served, httpPort: monitoring.httpPort }, 'Serving')
  return { httpPort: monitoring.httpPort, isReady }
}
