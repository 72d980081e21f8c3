import pg from 'pg'
import { handler } from '../../src/index.js'
import { gate, noteInput, runNote } from '../support/ledger.js'

/** A handler that writes its note and then waits until it is let go. `runs` lists the notes that it has begun. */
export function held(options = {}) {
  const proceed = gate()
  const runs: string[] = []
  const run = async (input, context) => {
    const result = await runNote(input, context)
    runs.push(input.note)
    await proceed
    return result
  }
  return { handler: handler({ input: noteInput, run, timeoutMs: 120_000, ...options }), runs, letGo: proceed.open }
}

/** Runs `statement` in a transaction, which stays open until the returned function is called. */
export async function holding(site, statement) {
  const client = new pg.Client(site.databaseUrl).on('error', () => {})
  await client.connect()
  site.defer(() => client.end())
  await client.query(`BEGIN; ${statement}`)
  return () => client.query('ROLLBACK')
}
