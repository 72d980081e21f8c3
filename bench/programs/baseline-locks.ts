import type { Fields } from './baseline.js'

const DESCRIPTIONS: Fields = {
  renewed: 'Zaznam byl aktualizovan',
  denied: 'Zaznam zamcen jinym uzivatelem',
  absent: 'Zaznam neexistuje',
}

/** `untildate` and `untiltime`, in UTC. */
export function until(time: Date): Fields {
  const text = time.toISOString()
  return { untildate: text.slice(0, 10), untiltime: text.slice(11, 19) }
}

/** The reply to locking or unlocking. */
export const changed = (input: Fields, outcome: 'done' | 'renewed' | 'denied' | 'absent'): Fields => ({
  id: input.id,
  'doc-type': input['doc-type'],
  lock: input.lock,
  status: outcome === 'denied' ? 'fail' : 'ok',
  descr: DESCRIPTIONS[outcome],
})

/** The reply to a test. */
export const tested = (input: Fields, held?: { login: string; expires: Date }): Fields => ({
  id: input.id,
  'doc-type': input['doc-type'],
  ...(held && { userid: held.login, ...until(held.expires) }),
  lock: held ? 'True' : 'False',
  status: 'ok',
})

/** Takes a lock or renews it, for ($1 id, $2 doc-type, $3 login, $4 holder, $5 seconds). No row: it is another's. */
export const TAKE_LOCK = `
  INSERT INTO locks AS l (id, doc_type, login, holder, expires) VALUES ($1, $2, $3, $4, now() + $5 * interval '1s')
  ON CONFLICT (id, doc_type) DO UPDATE
  SET login = excluded.login, holder = excluded.holder, expires = excluded.expires, renewed = l.expires > now()
  WHERE l.expires <= now() OR (l.login, l.holder) = (excluded.login, excluded.holder)
  RETURNING renewed`

/** The values of `TAKE_LOCK`. */
export const lockValues = (input: Fields, login: string): string[] => [
  input.id!,
  input['doc-type']!,
  login,
  input.holder ?? '',
  input.timeout!,
]

/** The reply for the row that `TAKE_LOCK` returned. */
export const taken = (input: Fields, row?: { renewed: boolean }): Fields =>
  changed(input, row ? (row.renewed ? 'renewed' : 'done') : 'denied')
