import { confirmed, element, muted, table } from './dom.js'
import { time, user } from './format.js'
import { action, call, filteredList } from './server.js'

const nameOf = ({ id, docType }) => `${docType} ${id}`.trim()

async function unlock(lock) {
  const { id, docType, fence } = lock
  const effect = `${user(lock.user, lock.login)} is not told, and may still be at work. The unlock is recorded.`
  if (!(await confirmed(`Unlock ${nameOf(lock)}?`, effect, 'Unlock'))) return undefined
  const freed = await call('unlock', { id, docType, fence })
  return freed ? `Unlocked ${nameOf(lock)}.` : `Nothing was unlocked: ${nameOf(lock)} has been freed or taken since.`
}

const unlockButton = (lock) =>
  element(
    'button',
    { ariaLabel: `Unlock ${nameOf(lock)}`, value: lock.fence, onclick: action(() => unlock(lock)) },
    'Unlock',
  )

const COLUMNS = [
  ['Id', ({ id }) => id],
  ['Doc type', ({ docType }) => docType],
  ['Held by', (lock) => user(lock.user, lock.login)],
  ['Holder', ({ holder }) => holder],
  ['Until', ({ expiresAt }) => (expiresAt ? time(expiresAt) : muted('unlimited'))],
  ['Fence', ({ fence }) => fence, 'right'],
  ['', unlockButton, 'right'],
]

export const refreshLocks = filteredList(document.querySelector('#locks'), {
  // A field named "id" would hide the form's own property of that name.
  load: ({ lock, ...filter }) => call('locks', { id: lock, ...filter }),
  render: (locks) => table(COLUMNS, locks),
  empty: 'No lock is held.',
})
