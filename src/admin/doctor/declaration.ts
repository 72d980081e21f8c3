import type { ChannelModel, Options } from 'amqplib'
import { attempt } from '../../amqp/probe.js'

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
