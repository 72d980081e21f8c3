import { element, muted, show, toast } from './dom.js'

const TIMEOUT_MS = 15_000
/** The most rows in a list. */
const LIMIT = 100

const token = new URLSearchParams(location.search).get('token')

/** Makes one of the console's calls. */
export async function call(name, input = {}) {
  const response = await fetch(`api/${name}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(input),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => Promise.reject(new Error('The console does not answer. Is "reprise console" still running?')))
  if (!response.ok) throw new Error(await response.text())
  return response.json()
}

/** A listener for what an operator does. It tells the text that `work` returns, or its error, and has the page refreshed. */
export const action = (work) => async (event) => {
  event.preventDefault()
  const outcome = await work().catch((error) => error.message)
  if (outcome) toast(outcome)
  dispatchEvent(new Event('changed'))
}

/** Keeps a section's list in step with the filter in its form. Returns the function that refreshes it. */
export function filteredList(section, { load, render, empty }) {
  const form = section.querySelector('form')
  const target = section.querySelector('.rows')
  let latest = 0
  async function refresh() {
    const mine = ++latest
    const filter = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ''))
    const rows = await load({ ...filter, limit: LIMIT + 1 }).catch((error) => error)
    if (mine !== latest) return
    const failed = rows instanceof Error
    const list = render(failed ? [] : rows.slice(0, LIMIT))
    if (failed) show(target, element('p', { className: 'bad' }, rows.message))
    else if (rows.length === 0)
      show(target, muted(Object.keys(filter).length > 0 ? 'Nothing fits the filter.' : empty, 'p'))
    else if (rows.length > LIMIT) show(target, list, muted(`Only ${LIMIT} are shown. Filter to see others.`, 'p'))
    else show(target, list)
  }
  form.addEventListener('input', () => void refresh())
  form.addEventListener('submit', (event) => event.preventDefault())
  return refresh
}
