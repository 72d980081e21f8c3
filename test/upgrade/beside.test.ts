import { expect } from 'chai'
import { handler } from '../../src/index.js'
import { pause, resume } from '../../src/store/paused.js'
import { eventually, together } from '../faults/together.js'
import { noteInput, runNote } from '../support/ledger.js'

// Two statements of 0.1.0's worker, which may still be running against the newer tables.
const DUE = `id::text, id AS position, leased_by IS NOT NULL AS suspect, crashes, length(body) AS bytes
  FROM reprise_data.waiting WHERE due_at <= now() AND queue = ANY($1::text[])`
const FIND_DUE = `
  WITH RECURSIVE held(operation) AS (
    SELECT min(paused_operation) FROM reprise_data.waiting
    UNION ALL SELECT (SELECT min(paused_operation) FROM reprise_data.waiting WHERE paused_operation > operation)
    FROM held WHERE operation IS NOT NULL)
  (SELECT ${DUE} AND paused_operation IS NULL ORDER BY due_at, position LIMIT $2)
  UNION ALL SELECT resumed.* FROM held,
    LATERAL (SELECT ${DUE} AND paused_operation = held.operation ORDER BY position LIMIT $2) resumed
  WHERE held.operation IS NOT NULL AND held.operation NOT IN (SELECT operation FROM reprise_data.paused)
  ORDER BY position`
const ADD = `
  INSERT INTO reprise_data.waiting (queue, properties, paused_operation, attempts, leased_by, due_at, body)
  VALUES ($1, $2, $3, 0, NULL, now(), $4) RETURNING id::text`

describe('a worker of 0.1.0 beside newer ones', () => {
  together({
    'finds its own deferred requests and none of theirs, and they take up what it leaves': async (site) => {
      let isDown = true
      const run = (input, context) => (isDown ? Promise.reject(new Error('Down')) : runNote(input, context))
      const work = handler({ input: noteInput, run, orderingKey: () => 'key', retry: { maxDelay: '500ms' } })
      const handlers = { work, other: handler({ input: noteInput, run }) }
      await pause(site.sql, 'other')
      const [worker, alice] = [await site.serve({ handlers }), await site.caller()]
      await site.fill(alice, 'work', ['retried', 'held back'])
      await site.fill(alice, 'other', ['paused'])
      await eventually(async () => (await site.count('reprise_data.waiting')) === 3)
      await worker.stop()
      await resume(site.sql, 'other')

      const properties = { messageId: 'old', userId: 'alice', type: 'other', contentType: 'application/json' }
      const [{ id }] = await site.sql(ADD, [site.queue, JSON.stringify(properties), 'other', '{"note":"old"}'])
      expect((await site.sql(FIND_DUE, [[site.queue], 10])).map((row) => row.id)).to.eql([id])

      isDown = false
      await site.serve({ handlers })
      await site.expectOnce(['retried', 'held back', 'paused', 'old'])
    },
  })
})
