// AMQP cannot be asked about a queue or a permission. It can only refuse an attempt, and say why.
import type { ChannelModel, ConfirmChannel, Options } from 'amqplib'
import { describeError } from '../../setup-error.js'

/** The broker's reason for closing a channel. */
export interface Objection {
  /** 403 for a permission, 404 for what does not exist, 406 for arguments. */
  code: number | undefined
  text: string
}

/** Makes an attempt on a channel of its own, and returns the broker's objection if it has one. */
export async function attempt(
  connection: ChannelModel,
  action: (channel: ConfirmChannel) => Promise<unknown>,
): Promise<Objection | undefined> {
  const channel = await connection.createConfirmChannel()
  let reason: unknown
  channel.on('error', (error) => (reason = error))
  try {
    await action(channel)
    await channel.close()
    return undefined
  } catch (error) {
    reason ??= error
    return { code: (reason as { code?: number }).code, text: describeError(reason) }
  }
}

/** A queue as it was declared. */
export interface Declaration {
  durable: boolean
  autoDelete: boolean
  arguments: Record<string, string | number | boolean>
}

const DIFFERENCE =
  /inequivalent arg '([^']+)'.* but current is (?:none|(?:the value )?'(.*?)'(?: of type '(\w+)')?"?$)/s
const MOST_DIFFERENCES = 20

function valueOf(text: string, type?: string): string | number | boolean {
  if (type === 'longstr') return text
  if (text === 'true' || text === 'false') return text === 'true'
  return /^-?\d+$/.test(text) ? Number(text) : text
}

/**
 * Learns the arguments of a queue that exists, by declaring it again: each refusal names one difference, which the
 * next attempt adopts. The queue does not change. Gives `undefined` if the broker will not tell.
 */
export async function learnDeclaration(
  connection: ChannelModel,
  queue: string,
  guess: Options.AssertQueue,
): Promise<Declaration | undefined> {
  const known: Declaration = { durable: true, autoDelete: false, arguments: { ...(guess.arguments as object) } }
  for (let tries = 0; tries < MOST_DIFFERENCES; tries++) {
    const objection = await attempt(connection, (channel) => channel.assertQueue(queue, known))
    if (!objection) return known
    const [, name, text, type] = DIFFERENCE.exec(objection.text) ?? []
    if (name === undefined) return undefined
    if (name === 'durable') known.durable = text === 'true'
    else if (name === 'auto_delete') known.autoDelete = text === 'true'
    else if (text === undefined) delete known.arguments[name]
    else known.arguments[name] = valueOf(text, type)
  }
  return undefined
}
