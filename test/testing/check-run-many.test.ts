import { expect } from 'chai'
import { handler, Refusal } from 'reprise-mq'
import { lockHandlers } from 'reprise-mq/locks'
import { checkRunMany } from 'reprise-mq/testing'
import { z } from 'zod'
import { errorOf } from '../handlers/support.js'

const UPSERT = 'ON CONFLICT (key) DO UPDATE SET n = counts.n + excluded.n'
const GROUPED = `INSERT INTO counts SELECT key, count(*) FROM unnest($1::text[]) key GROUP BY key ${UPSERT}`
const ONCE_PER_KEY = `INSERT INTO counts SELECT DISTINCT key, 1 FROM unnest($1::text[]) key ${UPSERT}`
const UNGROUPED = `INSERT INTO counts SELECT key, 1 FROM unnest($1::text[]) key ${UPSERT}`

/** Checks a handler that counts keys with `text`, and answers each request with `answer`. */
function check(text, answer: any = () => 'counted', { keys = 'abaca'.split(''), ignore = ['at'] } = {}) {
  const count = handler({
    input: z.string(),
    orderingKey: (key) => key,
    async runMany(requests, { sql }) {
      await sql(text, [requests.map(({ input }) => input).filter((key) => key !== 'c')])
      return requests.map((request, index) => (request.input === 'c' ? new Refusal('c', 'No') : answer(request, index)))
    },
  })
  const setup = ({ db }) => db.query('CREATE TABLE public.counts (key text PRIMARY KEY, n int, at time DEFAULT now())')
  const requests = keys.map((input) => ({ input }))
  return checkRunMany({ handlers: { count } }, { operation: 'count', requests, setup, ignore })
}

describe('checkRunMany', () => {
  it('passes a right handler, also on more requests than fit into a group', async () => {
    await check(GROUPED, ({ input, publish }) => publish('', input, {}), { keys: 'abac'.repeat(70).split('') })
  })

  it('passes general-lock', async () => {
    const requests = ['true', 'true', 'false', 'test', 'false', 'true'].map((lock, n) => ({
      input: { id: 7, lock },
      user: 1 + (n % 2),
    }))
    await checkRunMany({ handlers: lockHandlers() }, { operation: 'general-lock', requests, ignore: ['fence'] })
  })

  const WRONG = {
    'counts a repeated key once': [() => check(ONCE_PER_KEY), 'the table public.counts'],
    'answers by its place in the group': [() => check(GROUPED, (_, index) => index), 'the reply to requests[1]'],
    'answers differently, where a column named body is ignored': [
      () => check(GROUPED, (_, index) => index, { ignore: ['at', 'body'] }),
      'the reply to requests[1]',
    ],
    'publishes once for a group': [
      () => check(GROUPED, ({ publish }, n) => (n ? undefined : publish('', 'q', {}))),
      'outbox',
    ],
    'throws on a repeated key': [() => check(UNGROUPED), 'fails only for a group: ON CONFLICT'],
    'writes times that are not ignored': [() => check(GROUPED, undefined, { ignore: [] }), 'the table public.counts'],
    'never gets a group': [() => check(GROUPED, undefined, { keys: ['a'] }), 'Nothing to compare'],
  } as const
  for (const [what, [run, message]] of Object.entries(WRONG)) {
    it(`fails a handler that ${what}`, async () => {
      expect((await errorOf(run())).message).to.include(message)
    })
  }
})
