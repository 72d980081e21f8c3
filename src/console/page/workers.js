import { badge, element, facts, show, table } from './dom.js'
import { number } from './format.js'

const COLUMNS = [
  ['Host and process', ({ name }) => name],
  ['State', ({ state }) => badge(state, state === 'ready' ? 'good' : 'bad'), 'right'],
]

export function showWorkers({ workers, backlog }, { countLimit }) {
  const none = element('p', { className: 'bad' }, 'No worker is reporting. None runs, or none reaches the database.')
  const byName = workers.toSorted((a, b) => a.name.localeCompare(b.name))
  show(document.querySelector('#workers .rows'), workers.length > 0 ? table(COLUMNS, byName) : none)

  const count = (amount) => number(amount) + (amount >= countLimit ? '+' : '')
  const depths = new Map(workers.flatMap((worker) => Object.entries(worker.depths)))
  show(
    document.querySelector('#workers dl'),
    ...facts([
      ...[...depths].map(([queue, depth]) => [`In ${queue}`, number(depth)]),
      ['Deferred', count(backlog.waiting)],
      ['Parked', count(backlog.parked)],
      ['Unsent in the outbox', count(backlog.outboxUnsent)],
      ['Outbox lag', `${number(backlog.outboxLagSeconds)} s`],
    ]),
  )
}
