// Compiled, never run.
import { createDataSource, handler, Refusal, serve, type Step } from 'reprise-mq'
import { connect } from 'reprise-mq/client'
import { lockHandlers } from 'reprise-mq/locks'
import { checkRunMany, testApp } from 'reprise-mq/testing'
import { requireTicket } from 'reprise-mq/tickets'
import type { EntityManager } from 'typeorm'
import * as v from 'valibot'
import { z } from 'zod'

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
/** `is<T>()(value)` compiles only if the value has exactly the type T. */
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...differs: Same<Actual, Expected> extends true ? [] : [never]
) => void

// @ts-expect-error `any` passes for nothing
is<string>()(JSON.parse(''))

const withAccount: Step<{ account: string }> = (_, next) => next()

const deposit = handler({
  input: z.object({ account: z.string(), cents: z.int().default(1) }),
  steps: [requireTicket('a'), withAccount, async ({ input }, next) => (is<number>()(input.cents), next())],
  orderingKey: ({ account }) => account,
  onFailure: (_, { input }) => is<number | undefined>()(input?.cents),
  async run(input, { db }) {
    is<{ account: string; cents: number }>()(input)
    is<EntityManager>()(db)
    return input.cents > 9 ? new Refusal('much', 'Too much') : { at: new Date() }
  },
})

const measure = handler({
  input: v.pipe(
    v.string(),
    v.transform((text) => text.length),
  ),
  runMany: (requests) => requests.map(({ input }) => (input > 0 ? { length: input } : new Refusal('empty', 'Empty'))),
})

const untyped = handler({ shareTransaction: true, run: (input) => is<unknown>()(input) })

// @ts-expect-error a form is needed
handler({ input: z.string() })
// @ts-expect-error only one form
handler({ run: () => 1, runMany: () => [1] })
// @ts-expect-error runMany always shares
handler({ runMany: () => [1], shareTransaction: true })
// @ts-expect-error runMany returns a list
handler({ runMany: () => 1 })
// @ts-expect-error no such field
handler({ input: z.object({ a: z.string() }), run: ({ b }) => b })
// @ts-expect-error the step needs another input
handler({ input: z.string(), steps: [withAccount], run: () => 1 })
// @ts-expect-error no such level
handler({ isolation: 'SNAPSHOT', run: () => 1 })

const handlers = { ...lockHandlers(), deposit, measure, untyped }

await serve({ dataSource: createDataSource(), handlers })
// @ts-expect-error a bare function is no handler
await serve({ dataSource: createDataSource(), handlers: { ping: () => 1 } })

const client = await connect<typeof handlers>()
is<{ at: string }>()(await client.call('deposit', { account: 'a' }))
is<{ length: number }>()(await client.call('measure', 'text'))
// @ts-expect-error no such operation
await client.call('withdraw', {})
// @ts-expect-error callers send the schema's input, not its output
await client.call('measure', 4)

const app = await testApp({ handlers, dataSource: createDataSource() })
is<{ at: string }>()(await app.call('deposit', { account: 'a' }))
// @ts-expect-error the account is missing
await app.request('deposit', { cents: 1 })
await checkRunMany({ handlers }, { operation: 'measure', requests: [{ input: 'a', user: 2 }] })
// @ts-expect-error the input of another operation
await checkRunMany({ handlers }, { operation: 'measure', requests: [{ input: { account: 'a' } }] })
