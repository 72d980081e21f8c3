import { badge, confirmed, element, muted, show, table } from './dom.js'
import { number } from './format.js'
import { action, call } from './server.js'

/** The workers' name for all the operations that they do not serve. */
const UNKNOWN = '(unknown)'

async function pause(operation) {
  const effect = 'Callers get 503 and one-way requests wait, on all workers. Stored replies still replay.'
  if (!(await confirmed(`Pause ${operation}?`, effect, 'Pause'))) return undefined
  await call('pause', { operation })
  return `Paused ${operation}.`
}

async function resume(operation) {
  await call('resume', { operation })
  return `Resumed ${operation}.`
}

function toggle({ name, paused }) {
  if (name === UNKNOWN && !paused) return undefined
  const [label, work] = paused ? ['Resume', resume] : ['Pause', pause]
  return element('button', { ariaLabel: `${label} ${name}`, onclick: action(() => work(name)) }, label)
}

const count = (amount, tone = '') => element('span', { className: amount ? tone : 'muted' }, number(amount ?? 0))

const COLUMNS = [
  ['Operation', ({ name }) => name],
  ['State', ({ name, paused }) => (paused ? badge('paused', 'warn') : name !== UNKNOWN && badge('open', 'good'))],
  ['OK', ({ ok }) => count(ok), 'right'],
  ['Replayed', ({ replayed }) => count(replayed), 'right'],
  ['4xx', ({ refused }) => count(refused, 'warn'), 'right'],
  ['500', ({ failed }) => count(failed, 'bad'), 'right'],
  ['503', ({ unavailable }) => count(unavailable, 'other'), 'right'],
  ['Mean time', ({ answered, durationMs }) => (answered ? `${number(durationMs / answered)} ms` : muted('–')), 'right'],
  ['', toggle, 'right'],
]

export function showOperations({ operations, paused }) {
  const pausedNames = new Set(paused.map(({ operation }) => operation))
  const rows = [...new Set([...Object.keys(operations), ...pausedNames])]
    .sort((a, b) => a.localeCompare(b))
    .map((name) => {
      const { durationMs = 0, ...outcomes } = operations[name] ?? {}
      const answered = Object.values(outcomes).reduce((sum, each) => sum + each, 0)
      return { ...outcomes, name, durationMs, answered, paused: pausedNames.has(name) }
    })
    .filter(({ name, answered, paused }) => name !== UNKNOWN || answered || paused)
  show(
    document.querySelector('#operations .rows'),
    rows.length > 0 ? table(COLUMNS, rows) : muted('Operations appear when a worker serves them.', 'p'),
  )
}
