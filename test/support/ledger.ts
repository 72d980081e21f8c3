import { z } from 'zod'
import { handler, Refusal } from '../../src/index.js'

/** A table in which every committed run of a handler leaves a row. */
export function useLedger(site) {
  before(() => site.sql('CREATE TABLE ledger (n serial PRIMARY KEY, note text NOT NULL)'))
  beforeEach(() => site.sql('TRUNCATE ledger, reprise_data.parked, reprise_data.waiting, reprise_data.paused'))
  return { notes: async () => (await site.sql('SELECT note FROM ledger ORDER BY n')).map(({ note }) => note) }
}

/** Writes a row of the ledger, and returns its number. */
export const write = async (db, note) =>
  (await db.query('INSERT INTO ledger (note) VALUES ($1) RETURNING n', [note]))[0].n

export const noteInput = z.object({ note: z.string(), end: z.enum(['return', 'refuse', 'throw']).default('return') })

/** Writes its note, and then ends as it is told. */
export async function runNote({ note, end }, { db }) {
  const n = await write(db, note)
  if (end === 'refuse') throw new Refusal('no-thanks', `Refused ${note}`)
  if (end === 'throw') throw new Error(`secret of ${note}`)
  return { n }
}

export const note = handler({ input: noteInput, run: runNote })

/** A promise with its `open`, for a handler to wait on. */
export function gate() {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return Object.assign(opened, { open })
}
