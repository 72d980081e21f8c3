import { badge, confirmed, dialog, element, facts, muted, table } from './dom.js'
import { number, time } from './format.js'
import { action, call, filteredList } from './server.js'

const section = document.querySelector('#parked')
const controls = section.querySelector('form').elements
const selected = new Set()
let shown = []

const redrive = async (ids) => `Redrove ${await call('redrive', { ids })}.`

async function discard(ids) {
  const effect = 'They are deleted for good. Only their senders can send them again.'
  if (!(await confirmed(`Discard ${ids.length} of the parked?`, effect, 'Discard'))) return undefined
  return `Discarded ${await call('discard', { ids })}.`
}

/** The facts of a parked record, for a dialog. */
export const parkedFacts = (record) =>
  facts([
    ['Operation', record.operation],
    ['Request id', record.requestId],
    ['Sender', record.login],
    ['On behalf of', record.onBehalfOf],
    ['Exchange', record.exchange === '' ? '(default)' : record.exchange],
    [record.kind === 'request' ? 'Queue' : 'Routing key', record.queue],
    ['Parked', time(record.parkedAt)],
    ['Cause', record.cause],
    ['Detail', record.detail],
  ])

async function open(id) {
  const record = await call('preview', { id })
  if (!record) return 'It is no longer parked.'
  const form = `${number(record.bodyBytes)} bytes, as ${record.bodyEncoding}${record.truncated ? '; only its start' : ''}`
  const content = [
    element('dl', {}, ...parkedFacts(record)),
    element('h3', {}, 'Body ', muted(form)),
    element('pre', {}, record.body),
    element('h3', {}, 'Properties'),
    element('pre', {}, JSON.stringify(record.properties, null, 2)),
  ]
  const choice = await dialog(`Parked ${record.kind} ${id}`, content, [
    ['Discard', 'danger'],
    ['Redrive', 'primary'],
  ])
  return choice && (choice === 'Redrive' ? redrive : discard)([id])
}

/** Makes the boxes and the buttons agree with the selection. */
function reflect() {
  for (const box of section.querySelectorAll('td input')) box.checked = selected.has(Number(box.value))
  const all = section.querySelector('th input')
  if (all) all.checked = selected.size === shown.length
  controls.redrive.disabled = controls.discard.disabled = selected.size === 0
}

function checkbox(value, ids) {
  const onchange = ({ target }) => {
    for (const id of ids()) selected[target.checked ? 'add' : 'delete'](id)
    reflect()
  }
  return element('input', { type: 'checkbox', value, ariaLabel: `Select ${value}`, onchange })
}

function render(records) {
  shown = records.map(({ id }) => id)
  for (const id of selected) if (!shown.includes(id)) selected.delete(id)
  queueMicrotask(reflect)
  const openButton = ({ id }) => element('button', { ariaLabel: `Open ${id}`, onclick: action(() => open(id)) }, 'Open')
  const columns = [
    [checkbox('all', () => shown), ({ id }) => checkbox(id, () => [id]), 'narrow'],
    ['Parked', ({ parkedAt }) => time(parkedAt)],
    ['Cause', ({ cause }) => badge(cause, cause === 'crash' || cause === 'failed' ? 'bad' : 'warn')],
    ['Operation', ({ operation }) => operation],
    ['Request id', ({ requestId }) => requestId],
    ['Sender', ({ login }) => login],
    ['Detail', ({ detail }) => detail],
    ['', openButton, 'right'],
  ]
  return table(columns, records)
}

controls.redrive.onclick = action(() => redrive([...selected]))
controls.discard.onclick = action(() => discard([...selected]))

/** Fills the filter's list of causes. */
export const offerCauses = (causes) =>
  controls.cause.append(...Object.entries(causes).map(([value, title]) => element('option', { value, title }, value)))

export const refreshParked = filteredList(section, {
  load: (filter) => call('parked', filter),
  render,
  empty: 'Nothing is parked.',
})
