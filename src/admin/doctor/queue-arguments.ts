import type { Declaration } from './declaration.js'
import { type Finding, orElse, problem, warning } from './finding.js'

/** Under this, a few crashes of a worker can use up the deliveries of every request that it had fetched. */
const SAFE_DELIVERY_LIMIT = 1000

const REPLACE = 'Arguments cannot change: drain the queue, delete it, and let a worker declare it anew.'

/** What a queue's own arguments mean for the guarantees. */
export function judgeDeclaration(queue: string, declaration: Declaration, brokerVersion: string): Finding[] {
  const { durable, autoDelete, arguments: given } = declaration
  const type = given['x-queue-type'] ?? 'classic'
  const findings: Finding[] = []
  const loses = (how: string): void => void findings.push(problem(`The queue ${queue} ${how}.`, REPLACE))
  const drops = (how: string): void => {
    const exchange = given['x-dead-letter-exchange']
    if (exchange === undefined) return loses(`drops requests ${how}`)
    findings.push(warning(`The queue ${queue} hands requests to the exchange "${exchange}" ${how}.`, REPLACE))
  }

  if (!durable) loses('is not durable: a restart of the broker loses its requests')
  if (autoDelete) loses('is deleted, with its requests, when the last worker leaves')
  if (type === 'stream') loses('is a stream, which does not deliver again what a worker left unfinished')
  if ('x-expires' in given) loses(`is deleted, with its requests, after ${given['x-expires']} ms unused (x-expires)`)
  if ('x-message-ttl' in given) drops(`that wait longer than ${given['x-message-ttl']} ms (x-message-ttl)`)
  for (const limit of ['x-max-length', 'x-max-length-bytes']) {
    if (limit in given && !String(given['x-overflow']).startsWith('reject-publish')) {
      drops(`when it is full (${limit} without x-overflow=reject-publish)`)
    }
  }
  const deliveries = given['x-delivery-limit']
  if (typeof deliveries === 'number' && deliveries >= 0 && deliveries < SAFE_DELIVERY_LIMIT) {
    drops(`after ${deliveries} deliveries, and a crash counts against all that a worker had fetched`)
  }
  if (deliveries === undefined && type === 'quorum' && parseInt(brokerVersion) >= 4) {
    const message = `Unless a policy says otherwise, the queue ${queue} drops a request after 20 deliveries.`
    findings.push(warning(message, 'Give it a policy with {"delivery-limit": 2000000000}.'))
  }
  if (given['x-single-active-consumer']) {
    findings.push(warning(`The queue ${queue} serves one worker at a time (x-single-active-consumer).`, REPLACE))
  }
  return orElse(findings, `The queue ${queue} is a durable ${type} queue with no argument that drops requests.`)
}
