import { printTable } from '../../src/cli/table.js'
import { check, memoryQuarters } from './checker.js'
import type { History } from './history.js'

const EXAMPLES = 5

const text = (count: number): string => count.toLocaleString('en')

function tally(names: string[]): string {
  const counts = new Map<string, number>()
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1)
  const sorted = [...counts].sort(([, a], [, b]) => b - a)
  return sorted.map(([name, count]) => `${name} ${text(count)}`).join(', ')
}

/** Prints what a history holds and the checker's verdict. Returns whether every property holds. */
export function report(history: History): boolean {
  const calls = [...history.calls.values()]
  const replies = calls.flatMap((call) => call.replies)
  const struck = history.all('fault')
  const messages = history.all('message')
  const longestMs = calls.reduce((most, { at, replies }) => Math.max(most, (replies[0]?.at ?? at) - at), 0)
  const quarters = (figure: 'heapMb' | 'residentMb') => memoryQuarters(history, figure).join(' and ')
  console.log(`
${text(calls.length)} requests: ${tally(calls.map(({ operation, oneWay }) => (oneWay ? `one-way ${operation}` : operation)))}
${text(struck.length)} faults: ${tally(struck.map(({ name }) => name))}
${text(replies.length)} final replies, ${text(replies.filter(({ headers }) => headers.replayed).length)} of them replayed: \
${tally(replies.map(({ status }) => `status ${status}:`))}
${text(history.all('setback').length)} replies of 5xx reached a caller, who resent. The longest wait for a reply was \
${(longestMs / 1000).toFixed(1)} s.
${text(new Set(messages.map(({ messageId }) => messageId)).size)} outbox messages in ${text(messages.length)} deliveries
The long-lived worker, in the second and last quarters: ${quarters('heapMb')} MB of heap, ${quarters('residentMb')} MB resident`)

  const verdicts = Object.entries(check(history))
  printTable(
    verdicts.map(([Property, { length }]) => ({ Property, Verdict: length ? `${text(length)} violations` : 'holds' })),
  )
  for (const [property, violations] of verdicts) {
    for (const violation of violations.slice(0, EXAMPLES)) console.log(`${property}: ${violation}`)
  }
  return verdicts.every(([, violations]) => violations.length === 0)
}
