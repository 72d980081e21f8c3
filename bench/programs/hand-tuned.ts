// amqplib and pg, a transaction per request, in three round trips of prepared statements:
// BEGIN with the resend check, one statement for the operation, and the save with COMMIT.
import { randomUUID } from 'node:crypto'
import pg from 'pg'
import { changed, lockValues, TAKE_LOCK, taken, tested, until } from './baseline-locks.js'
import { type Answer, type Fields, render, type Request, serveBaseline } from './baseline.js'

const STATEMENTS = {
  begin: 'BEGIN',
  commit: 'COMMIT',
  rollback: 'ROLLBACK',
  lookUp: 'SELECT body FROM replies WHERE id = $1 AND login = $2',
  save: 'INSERT INTO replies (id, login, body) VALUES ($1, $2, $3)',
  lock: TAKE_LOCK,
  test: 'SELECT login, expires FROM locks WHERE id = $1 AND doc_type = $2 AND expires > now()',
  unlock: `
    WITH freed AS (DELETE FROM locks WHERE id = $1 AND doc_type = $2 AND login = $3 AND holder = $4 RETURNING 1)
    SELECT CASE WHEN EXISTS (SELECT FROM freed) THEN 'done'
      WHEN EXISTS (SELECT FROM locks WHERE id = $1 AND doc_type = $2 AND expires > now()) THEN 'denied'
      ELSE 'absent' END AS outcome`,
  // Both slots are bounded as Reprise's are by default: 1,000 new tickets and 100 used ones.
  issue: `
    WITH slot AS (
      INSERT INTO ticket_slots AS s (login, scope) VALUES ($2, $3)
      ON CONFLICT (login, scope) DO UPDATE SET issued = s.issued + 1 RETURNING issued),
    trimmed AS (
      DELETE FROM tickets WHERE login = $2 AND scope = $3 AND NOT used AND position = (SELECT issued - 1000 FROM slot))
    INSERT INTO tickets (ticket, login, scope, position, expires)
    SELECT $1, $2, $3, issued, now() + $4 * interval '1s' FROM slot RETURNING expires`,
  use: `
    WITH found AS (
      SELECT FROM tickets WHERE ticket = $1 AND login = $2 AND scope = $3 AND NOT used AND expires > now() FOR UPDATE),
    slot AS (
      UPDATE ticket_slots SET spent = spent + 1
      WHERE login = $2 AND scope = $3 AND EXISTS (SELECT FROM found) RETURNING spent),
    trimmed AS (
      DELETE FROM tickets WHERE login = $2 AND scope = $3 AND used AND position = (SELECT spent - 100 FROM slot))
    UPDATE tickets SET used = true, position = spent FROM slot WHERE ticket = $1 RETURNING used`,
}

type Name = keyof typeof STATEMENTS

const run = async <Row>(client: pg.PoolClient, name: Name, values?: unknown[]): Promise<Row | undefined> =>
  (await client.query({ name, text: STATEMENTS[name], values })).rows[0] as Row | undefined

/** Sends the statements that `send` starts in one write. */
function together<T>(client: pg.PoolClient, send: () => T): T {
  const { stream } = (client as unknown as pg.Client).connection
  stream.cork()
  const sent = send()
  stream.uncork()
  return sent
}

async function operate(client: pg.PoolClient, { operation, input, login }: Request): Promise<Fields> {
  if (operation === 'general-lock') {
    const values = lockValues(input, login)
    if (input.lock === 'true') return taken(input, await run(client, 'lock', values))
    if (input.lock !== 'false') return tested(input, await run(client, 'test', values.slice(0, 2)))
    return changed(input, (await run<{ outcome: 'done' }>(client, 'unlock', values.slice(0, 4)))!.outcome)
  }
  const { scope, ticket = randomUUID() } = input
  if (operation === 'ticket-use') {
    return { ticket, scope, status: (await run(client, 'use', [ticket, login, scope])) ? 'ok' : 'fail' }
  }
  const issued = await run<{ expires: Date }>(client, 'issue', [ticket, login, scope, input.timeout])
  return { ticket, scope, ...until(issued!.expires), status: 'ok' }
}

async function answer(client: pg.PoolClient, request: Request): Promise<Answer> {
  const { id, login, operation } = request
  const [, stored] = await together(client, () =>
    Promise.all([run(client, 'begin'), run<{ body: string }>(client, 'lookUp', [id, login])]),
  )
  if (stored) {
    // Nothing was written, so the reply need not wait for the transaction's end.
    void run(client, 'rollback')
    return [stored.body, true]
  }
  const body = render(operation, await operate(client, request))
  await together(client, () => Promise.all([run(client, 'save', [id, login, body]), run(client, 'commit')]))
  return [body, false]
}

serveBaseline(async (max) => {
  // A plan that is prepared on an empty table must not stay a sequential scan.
  const config = { max, pipeline: true, idleTimeoutMillis: 0, options: '-c enable_seqscan=off' }
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, ...config })
  for (const client of await Promise.all(Array.from({ length: max }, () => pool.connect()))) client.release()
  return {
    async answer(request) {
      const client = await pool.connect()
      try {
        return await answer(client, request)
      } catch (error) {
        await run(client, 'rollback')
        throw error
      } finally {
        client.release()
      }
    },
    close: () => pool.end(),
  }
})
