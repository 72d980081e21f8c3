import type { ChannelModel } from 'amqplib'
import { Broker } from '../amqp/broker.js'
import { Link } from '../amqp/link.js'
import { checkOptions, isText, listOf } from '../check-options.js'
import { Desk } from '../desk/desk.js'
import { startMonitoring } from '../monitoring/index.js'
import { startRetention } from '../operations/retention.js'
import { Relay } from '../outbox/relay.js'
import { Journal } from '../replay/journal.js'
import { setting } from '../settings.js'
import { describeError, SetupError } from '../setup-error.js'
import { within } from '../within.js'
import { Consumer } from './consumer.js'
import { Dispatcher } from './dispatcher.js'
import { type QueueOptions, SERVE_OPTIONS, type ServeOptions, type Worker } from './options.js'
import { Replier } from './replier.js'
import { WaitingRoom } from './waiting-room.js'

/** How long in all a worker whose requests are finished waits on servers that may be blocking or gone. */
const GRACE_MS = 3000
/** What a step of the stop gets even after that, for its own server may be well. */
const LEAST_GRACE_MS = 300
const SWEEP_MS = 20

/**
 * Starts a worker, and resolves once it is consuming. It traps no signal and migrates nothing.
 * @throws SetupError that says what to do, if a setting is wrong or a server cannot be used.
 */
export async function serve(options: ServeOptions): Promise<Worker> {
  checkOptions('serve()', options, SERVE_OPTIONS)
  const broker = new Broker(options)
  const queues = queuesOf(options)
  const desk = await Desk.open(options)
  // Run in reverse, so that each part stops while those it depends on still work.
  const closers: (() => Promise<unknown>)[] = [() => desk.close()]
  const close = async (): Promise<void> => {
    for (const closer of closers.toReversed()) await closer()
  }
  try {
    const parts = await start(options, queues, broker, desk, (closer) => closers.push(closer))
    let stopping: Promise<void> | undefined
    return {
      events: desk.runtime.events,
      httpPort: parts.httpPort,
      get ready() {
        return parts.isReady()
      },
      stop: () => (stopping ??= close()),
    }
  } catch (error) {
    await close()
    throw error
  }
}

async function start(
  options: ServeOptions,
  queues: readonly QueueOptions[],
  broker: Broker,
  desk: Desk,
  onStop: (closer: () => Promise<unknown>) => void,
): Promise<{ httpPort: number | undefined; isReady(): boolean }> {
  const { runtime } = desk
  const { database, events, logger, operations, horizonMs } = runtime
  const { sql } = database
  const { queueType = setting('queueType'), maxHeldBytes = setting('maxHeldBytes') } = options
  const { oneWayAttempts = setting('oneWayAttempts'), retentionMs = setting('retention') } = options
  const {
    journal: folder = setting('journal'),
    httpPort = setting('httpPort'),
    httpHost = setting('httpHost'),
  } = options
  const names = queues.map(({ name }) => name)

  let graceEnds: number | undefined
  const graced = (work: Promise<unknown>): Promise<unknown> =>
    within(Math.max(LEAST_GRACE_MS, (graceEnds ??= performance.now() + GRACE_MS) - performance.now()), work)

  const journal = folder === undefined ? undefined : await Journal.open(folder)
  onStop(async () => journal?.close())

  // A memory alarm blocks a publishing connection whole, so deliveries and their acknowledgements have others.
  let publishing: ChannelModel | undefined
  const replier = new Replier(runtime, maxHeldBytes)
  const relay = new Relay(runtime, broker.login)
  const link = new Link(broker, {
    name: 'reprise publishing',
    async setup(session) {
      await replier.attach(session)
      relay.attach((publishing = session.connection))
    },
    onDown: (reason) => logger.warn({ error: describeError(reason) }, 'Not publishing; reconnecting'),
  })
  onStop(() => link.close())
  onStop(() => graced(relay.stop()))
  await link.open()

  const room = new WaitingRoom(runtime, names, maxHeldBytes)
  const dispatcher = new Dispatcher(desk, room, replier, journal, oneWayAttempts, queues)
  const consumers = names.map((queue) => new Consumer(broker, dispatcher, { queue, queueType, maxHeldBytes, logger }))
  const isReady = (): boolean => link.up && consumers.every(({ up }) => up) && database.awaySince === undefined

  const queueDepth = (queue: string): Promise<number | undefined> => depthOf(link.up ? publishing : undefined, queue)
  const served = [...operations.keys()]
  const monitoring = await startMonitoring({
    events,
    sql,
    queues: names,
    operations: served,
    isReady,
    queueDepth,
    httpPort,
    httpHost,
    logger,
  })
  onStop(() => graced(monitoring.stop()))

  const declared = [...operations.values()].flatMap(({ definition }) => definition.purge ?? [])
  const tasks = [...new Set([...declared, ...(options.purgeTasks ?? [])])]
  const retention = startRetention({ sql, replyTable: options.replyTable, retentionMs, horizonMs, tasks, logger })
  onStop(() => graced(retention.stop()))

  onStop(async () => {
    const ceased = Promise.all([room.stop(), ...consumers.map((consumer) => consumer.stop())])
    // More may turn up: from a last look at the waiting table, or out of a shared transaction that is slow.
    const sweeping = setInterval(() => desk.withdraw(() => true), SWEEP_MS)
    desk.withdraw(() => true)
    await desk.drain()
    await graced(ceased.then(() => dispatcher.idle()))
    clearInterval(sweeping)
    await graced(Promise.all([room.close(), ...consumers.map((consumer) => consumer.flush())]))
    await Promise.all(consumers.map((consumer) => consumer.close()))
  })
  room.start(
    (claimed) => dispatcher.resume(claimed),
    () => isReady() && !dispatcher.handingOver,
  )
  for (const consumer of consumers) await consumer.open()
  logger.info({ queues: names, operations: served, httpPort: monitoring.httpPort }, 'Serving')
  return { httpPort: monitoring.httpPort, isReady }
}

function queuesOf({ queues = setting('queue'), handlers }: ServeOptions): QueueOptions[] {
  const all = queues.map((queue) => (typeof queue === 'string' ? { name: queue } : queue))
  if (all.length === 0 || all.some(({ name }) => !name)) throw new SetupError('A worker needs queues, with names.')
  for (const queue of all)
    checkOptions('A queue of serve()', queue, { name: true, operations: listOf('names', isText) })
  const twice = all.find(({ name }, index) => all.findIndex((other) => other.name === name) < index)
  if (twice) throw new SetupError(`The queue "${twice.name}" is listed twice.`)
  const unknown = all.flatMap(({ operations = [] }) => operations).find((name) => !Object.hasOwn(handlers, name))
  if (unknown !== undefined) throw new SetupError(`A queue lists the operation "${unknown}", which has no handler.`)
  return all
}

/** On a channel of its own, which the broker closes if the queue is gone. */
async function depthOf(connection: ChannelModel | undefined, queue: string): Promise<number | undefined> {
  try {
    const channel = (await connection?.createChannel())?.on('error', () => {})
    const depth = (await channel?.checkQueue(queue))?.messageCount
    await channel?.close()
    return depth
  } catch {
    return undefined
  }
}
