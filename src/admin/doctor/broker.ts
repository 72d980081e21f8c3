import type { ChannelModel } from 'amqplib'
import { Broker } from '../../amqp/broker.js'
import { explainWrongLogin } from '../../amqp/login.js'
import { ACCESS_REFUSED, NOT_FOUND, probeConsume, probePublish, probeQueue } from '../../amqp/probe.js'
import { hangUp } from '../../amqp/socket.js'
import { setting } from '../../core/settings.js'
import { SetupError } from '../../core/setup-error.js'
import { unlessLate } from '../../core/timeout.js'
import { queueOptions } from '../../amqp/declare.js'
import { learnDeclaration } from './declaration.js'
import { failure, type Finding, note, ok, problem, warning } from './finding.js'
import { judgeDeclaration } from './queue-arguments.js'

const CONFIRM_WAIT_MS = 3000

const permit = (login: string, what: string): string =>
  `Add ${what} pattern of the login: rabbitmqctl set_permissions -p VHOST ${login} CONFIGURE WRITE READ`

async function* checkQueue(connection: ChannelModel, queue: string, login: string): AsyncGenerator<Finding> {
  const { objection, counts } = await probeQueue(connection, queue)
  const unreadable = problem(`${login} may not consume from ${queue}.`, permit(login, 'it to the read'))
  if (objection?.code === ACCESS_REFUSED) return yield unreadable
  if (objection?.code === NOT_FOUND) {
    const remedy = 'Check REPRISE_QUEUE, or start a worker: it declares the queue, if its login may configure it.'
    return yield warning(`The queue ${queue} does not exist, or its node is down.`, remedy)
  }
  if (objection) {
    return yield problem(`The queue ${queue} cannot be used (${objection.text}).`, 'Name another in REPRISE_QUEUE.')
  }
  if (counts) {
    const state = `The queue ${queue} has ${counts.messageCount} waiting and ${counts.consumerCount} consuming.`
    yield counts.consumerCount > 0 ? ok(state) : warning(state, 'Start a worker.')
    if ((await probeConsume(connection, queue))?.code === ACCESS_REFUSED) yield unreadable
  } else {
    yield warning(
      `${login} may consume from ${queue}, but is not told its depth: the metrics and the console will lack it.`,
      'Upgrade RabbitMQ, for 4.2.6 and 4.3.0 tell it only to a login that may configure the queue.',
    )
  }

  const declaration = await learnDeclaration(connection, queue, queueOptions(setting('queueType')))
  if (declaration) return yield* judgeDeclaration(queue, declaration, connection.connection.serverProperties.version)
  yield note(
    `The broker does not tell ${login} the arguments of ${queue}.`,
    'See them with: rabbitmqctl list_queues name type durable arguments',
  )
}

async function checkPublishing(connection: ChannelModel, login: string): Promise<Finding> {
  const verdict = probePublish(connection, login).then((objection) => {
    if (!objection) return ok(`${login} may publish replies.`)
    const mismatch = explainWrongLogin(objection.text)
    if (mismatch) return failure(new SetupError(mismatch))
    return problem(`${login} cannot publish replies (${objection.text}).`, permit(login, 'amq.default to the write'))
  })
  const blocked = problem(
    'The broker does not confirm what is published, as during a memory or disk alarm.',
    'See "rabbitmq-diagnostics alarms", and free memory or disk.',
  )
  return (await unlessLate(CONFIRM_WAIT_MS, verdict)) ?? blocked
}

/** Checks the broker of `AMQP_URL`, and the queues of `REPRISE_QUEUE`. It creates nothing and takes no request. */
export async function* checkBroker(): AsyncGenerator<Finding> {
  const broker = new Broker({})
  const connection = await broker.connect('reprise doctor')
  try {
    yield ok(`Connected to RabbitMQ ${connection.connection.serverProperties.version} as ${broker.login}.`)
    if (setting('amqpCaFile') && !broker.encrypted) {
      yield warning('REPRISE_AMQP_CA_FILE is set, but the connection does not use TLS.', 'Use amqps:// in AMQP_URL.')
    }
    for (const queue of setting('queue')) yield* checkQueue(connection, queue, broker.login)
    // Last, because an alarm blocks a connection from its first publish on.
    yield await checkPublishing(connection, broker.login)
    yield note(
      "AMQP does not show policies, which can also expire or drop requests, nor a queue's replicas.",
      'See them with: rabbitmqctl list_queues name effective_policy_definition members',
    )
  } finally {
    await hangUp(connection)
  }
}
