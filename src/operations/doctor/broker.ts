import { randomUUID } from 'node:crypto'
import type { ChannelModel } from 'amqplib'
import { Broker } from '../../amqp/broker.js'
import { destroySocket } from '../../amqp/socket.js'
import { setting } from '../../settings.js'
import { within } from '../../within.js'
import { queueOptions } from '../../worker/declare.js'
import { type Finding, note, ok, problem, warning } from './finding.js'
import { attempt, learnDeclaration } from './probe.js'
import { judgeDeclaration } from './queue-arguments.js'

const CONFIRM_WAIT_MS = 3000

const permit = (login: string, what: string): string =>
  `Add ${what} pattern of the login: rabbitmqctl set_permissions -p VHOST ${login} CONFIGURE WRITE READ`

async function* checkQueue(connection: ChannelModel, queue: string, login: string): AsyncGenerator<Finding> {
  let counts = { messageCount: 0, consumerCount: 0 }
  const absent = await attempt(connection, async (channel) => (counts = await channel.checkQueue(queue)))
  if (absent?.code === 403)
    return yield problem(`${login} may not use the queue ${queue}.`, permit(login, 'it to the read'))
  if (absent?.code === 404) {
    const remedy = 'Check REPRISE_QUEUE, or start a worker: it declares the queue, if its login may configure it.'
    return yield warning(`The queue ${queue} does not exist, or its node is down.`, remedy)
  }
  if (absent)
    return yield problem(`The queue ${queue} cannot be used (${absent.text}).`, 'Name another in REPRISE_QUEUE.')
  const state = `The queue ${queue} has ${counts.messageCount} waiting and ${counts.consumerCount} consuming.`
  yield counts.consumerCount > 0 ? ok(state) : warning(state, 'Start a worker.')

  // The permission is checked before the priority, which is invalid so that no request is ever delivered here.
  const reading = await attempt(connection, (channel) =>
    channel.consume(queue, () => {}, { arguments: { 'x-priority': 'reprise doctor' } }),
  )
  if (reading?.code === 403) yield problem(`${login} may not consume from ${queue}.`, permit(login, 'it to the read'))

  const declaration = await learnDeclaration(connection, queue, queueOptions(setting('queueType')))
  if (declaration) return yield* judgeDeclaration(queue, declaration, connection.connection.serverProperties.version)
  yield note(
    `The broker does not tell ${login} the arguments of ${queue}.`,
    'See them with: rabbitmqctl list_queues name type durable arguments',
  )
}

/** Publishes as a reply would be, to a queue that does not exist. */
async function checkPublishing(connection: ChannelModel, login: string): Promise<Finding> {
  const publishing = attempt(connection, (channel) => {
    channel.publish('', `reprise.doctor.${randomUUID()}`, Buffer.alloc(0))
    return channel.waitForConfirms()
  })
  const verdict = publishing.then((objection) =>
    objection
      ? problem(`${login} cannot publish replies (${objection.text}).`, permit(login, 'amq.default to the write'))
      : ok(`${login} may publish replies.`),
  )
  const blocked = problem(
    'The broker does not confirm what is published, as during a memory or disk alarm.',
    'See "rabbitmq-diagnostics alarms", and free memory or disk.',
  )
  return (await within(CONFIRM_WAIT_MS, verdict)) ?? blocked
}

/** Checks the broker of `AMQP_URL`, and the queues of `REPRISE_QUEUE`. It creates nothing and takes no request. */
export async function* checkBroker(): AsyncGenerator<Finding> {
  const broker = new Broker({})
  const connection = await broker.connect('reprise doctor')
  try {
    yield ok(`Connected to RabbitMQ ${connection.connection.serverProperties.version} as ${broker.login}.`)
    for (const queue of setting('queue')) yield* checkQueue(connection, queue, broker.login)
    // Last, because an alarm blocks a connection from its first publish on.
    yield await checkPublishing(connection, broker.login)
    yield note(
      "AMQP does not show policies, which can also expire or drop requests, nor a queue's replicas.",
      'See them with: rabbitmqctl list_queues name effective_policy_definition members',
    )
  } finally {
    await within(1000, connection.close())
    destroySocket(connection)
  }
}
