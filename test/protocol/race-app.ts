import { handler, Refusal } from '../../src/index.js'
import { noteInput, runNote } from '../support/ledger.js'
import { until } from '../support/until.js'

/** Waits inside the handler until the test has seen both workers there. */
const racing = (claim) =>
  handler({
    input: noteInput,
    async run(input, context) {
      console.log('in the handler')
      await until(async () => (await context.db.query('SELECT FROM go')).length)
      await claim(context.db, input.note)
      return runNote(input, context)
    },
  })

export const handlers = {
  race: racing(() => {}),
  'race-unique': racing((db, note) => db.query('INSERT INTO uniques VALUES ($1)', [note])),
  'race-refuse': racing(async (db, note) => {
    const rows = await db.query('INSERT INTO uniques VALUES ($1) ON CONFLICT DO NOTHING RETURNING 1', [note])
    if (rows.length === 0) throw new Refusal('taken', 'It is taken')
  }),
}
