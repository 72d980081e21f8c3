import { AssertionError } from 'node:assert'
import { inspect, isDeepStrictEqual } from 'node:util'
import { asFailure } from '../core/failure.js'
import type { Definition, Handlers } from '../core/handler.js'
import { checkOptions, type Demands, isFunction, isText, listOf } from '../core/check-options.js'
import type { Reply } from '../client/reply.js'
import type { InputOf } from '../client/types.js'
import { headerNames } from '../core/headers.js'
import { describeError } from '../core/setup-error.js'
import { type TestAppOptions, testedOptions } from './options.js'
import { readTables, without } from './snapshot.js'
import { type TestApp, testApp, type TestCallOptions } from './test-app.js'

/** The requests with which to check a `runMany` handler. */
export interface RunManyCheck<H extends Handlers, Operation extends keyof H> {
  operation: Operation
  /** In order. Repeat some keys: that is where set-based SQL goes wrong. */
  requests: readonly ({ input: InputOf<H, Operation> } & TestCallOptions)[]
  /** Prepares each of the two databases. */
  setup?: (app: TestApp<H>) => unknown
  /** Names of columns, fields and headers that differ from run to run, such as times and random ids. */
  ignore?: readonly string[]
}

const CHECK_OPTIONS: Demands<RunManyCheck<Handlers, string>> = {
  operation: isText,
  requests: ['a list', Array.isArray],
  setup: isFunction,
  ignore: listOf('names', isText),
}

/**
 * Runs the requests as one group, and on a second database one at a time.
 * @throws AssertionError at the first difference in the replies, the outbox or any table.
 */
export async function checkRunMany<H extends Handlers, Operation extends keyof H & string>(
  given: TestAppOptions<H>,
  check: RunManyCheck<H, Operation>,
): Promise<void> {
  const options = testedOptions('checkRunMany()', given)
  checkOptions('checkRunMany()', check, CHECK_OPTIONS)
  const { operation, requests, ignore = [] } = check
  const definition = options.handlers[operation]?.definition
  if (!definition?.runMany) throw new TypeError(`The operation "${operation}" has no runMany handler`)
  // Steps would dissolve the group. One ordering key keeps the requests in order, over several groups too.
  const bare = { ...definition, orderingKey: () => '', steps: undefined }
  let largest = 0
  let groupError: unknown
  const watched: Definition = {
    ...bare,
    async runMany(requests, context) {
      try {
        const results = await definition.runMany(requests, context)
        if (results.length !== requests.length) throw new TypeError(`${results.length} results for ${requests.length}`)
        largest = Math.max(largest, requests.length)
        return results
      } catch (error) {
        if (requests.length > 1 && asFailure(error).status === 500) groupError ??= error
        throw error
      }
    },
  }
  const apps: TestApp<H>[] = []
  const open = async (definition: Definition): Promise<TestApp<H>> => {
    const app = await testApp({ ...options, steps: [], handlers: { ...options.handlers, [operation]: { definition } } })
    apps.push(app)
    await check.setup?.(app)
    return app
  }
  try {
    const [single, grouped] = [await open(bare), await open(watched)]
    largest = 0
    const send = (app: TestApp<H>, index: number): Promise<Reply> => {
      const { input, ...rest } = requests[index]!
      return app.request(operation, input, { id: `request-${index}`, ...rest })
    }
    const replies: Reply[] = []
    for (const index of requests.keys()) replies.push(await send(single, index))
    const together = await Promise.all(requests.map((_, index) => send(grouped, index)))
    // The engine hides this by splitting the group, at the cost of the speed that runMany is for.
    if (groupError && replies.every(({ status }) => status < 500)) {
      throw new AssertionError({ message: `runMany fails only for a group: ${describeError(groupError)}` })
    }
    if (largest < 2) throw new RangeError('Nothing to compare: runMany never got through two requests together')
    const actual = await observe(grouped, together, options, ignore)
    for (const [what, value] of await observe(single, replies, options, ignore)) compare(what, actual.get(what), value)
  } finally {
    for (const app of apps) await app.close()
  }
}

/** Everything that is compared, by its name in a message. */
async function observe<H extends Handlers>(
  app: TestApp<H>,
  replies: readonly Reply[],
  options: TestAppOptions<H>,
  ignore: readonly string[],
): Promise<Map<string, unknown>> {
  const seen = new Map<string, unknown>()
  const ignored = [...ignore, headerNames(options.headerNames).processedAt]
  for (const [index, reply] of replies.entries()) {
    seen.set(`the reply to requests[${index}]`, {
      headers: without(reply.headers, ignored),
      body: without(reply.fields(), ignore),
    })
  }
  seen.set(
    'the outbox',
    (await app.outbox()).map(({ payload, headers, ...rest }) => ({
      ...rest,
      headers: without(headers, ignore),
      payload: without(payload, ignore),
    })),
  )
  for (const [name, rows] of Object.entries(await readTables(app.db, options, ignore)))
    seen.set(`the table ${name}`, rows)
  return seen
}

function compare(what: string, actual: unknown, expected: unknown): void {
  if (isDeepStrictEqual(actual, expected)) return
  const show = (value: unknown): string => inspect(value, { depth: 8, maxArrayLength: 20 })
  const message = `runMany differs in ${what}.\nAs a group: ${show(actual)}\nOne at a time: ${show(expected)}`
  throw new AssertionError({ message, actual, expected, operator: 'deepStrictEqual' })
}
