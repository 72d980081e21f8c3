import { badge, dialog, element, facts, muted } from './dom.js'
import { time, user } from './format.js'
import { parkedFacts } from './parked.js'
import { call } from './server.js'

const finding = (verdict, tone, terms) => [element('h3', {}, badge(verdict, tone)), element('dl', {}, ...terms)]

const replyFinding = (reply) => [
  ...finding(
    ...(reply.status < 400 ? ['Committed', 'good'] : ['Refused for good: its writes were undone', 'warn']),
    facts([
      ['Operation', reply.operation],
      ['Status', reply.status],
      ['Processed', time(reply.processedAt)],
      ['Sender', user(reply.sender, reply.logins.join(', '))],
      ['On behalf of', reply.user === reply.sender ? null : reply.user],
      ...Object.entries(reply.headers).map(([name, value]) => [`Header ${name}`, String(value)]),
    ]),
  ),
  reply.body === null
    ? muted('The reply has passed its retention. A resend gets 410.', 'p')
    : element('pre', {}, reply.body),
]

const waitingFinding = ({ why, queue, login, deferredAt, pausedOperation, dueAt, lastError }) =>
  finding(
    'Waiting',
    'accent',
    facts([
      ['Sender', login],
      ['Queue', queue],
      ['Why', why],
      ['Since', time(deferredAt)],
      ...(dueAt === null || pausedOperation !== null ? [] : [['Next', time(dueAt)]]),
      ...(lastError === null ? [] : [['Last error', lastError]]),
    ]),
  )

/** Shows all that is known of a request id. */
export async function lookUp(id, { nothingKnown }) {
  const { replies, parked, waiting } = await call('look-up', { id })
  const findings = [
    ...replies.flatMap(replyFinding),
    ...parked.flatMap((record) => finding(`Parked as ${record.id}`, 'bad', parkedFacts(record))),
    ...waiting.flatMap(waitingFinding),
  ]
  const nothing = [element('h3', {}, badge('Nothing is stored', 'muted')), element('p', {}, nothingKnown)]
  await dialog(`Request ${id}`, findings.length > 0 ? findings : nothing)
}
