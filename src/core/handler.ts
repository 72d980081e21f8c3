import type { StandardSchemaV1 } from '@standard-schema/spec'
import { checkOptions, type Demands, isFunction, listOf, wholeNumber } from './check-options.js'
import type { Sql } from './sql.js'
import type { Context, RequestContext, RequestInfo, TransactionContext } from './context.js'
import type { Failure, Refusal } from './failure.js'
import { type RetryOptions, retryPolicy } from './retry-policy.js'

/**
 * A link of the user's own in the chain. It wraps one request: it calls `next` once, and may return another
 * result in place of the handler's, or throw. Its writes stand or fall with the request's.
 */
export type Step<Input = unknown> = (context: Context<Input>, next: () => Promise<unknown>) => Promise<unknown>

/** Runs after a request has failed or was refused, in a transaction of its own. It cannot change the reply. */
export type FailureHook<Input = unknown> = (
  failure: Failure,
  context: TransactionContext & { readonly request: RequestInfo; readonly input: Input | undefined },
) => unknown

/** Deletes up to `limit` rows that are no longer needed, and returns how many. Many workers may run it at once. */
export type PurgeTask = (sql: Sql, limit: number) => Promise<number>

/** What every form of handler may declare. */
export interface HandlerOptions<Input> {
  /** The user needs at least one of these, or gets 403. Default: open to every user. */
  rights?: readonly string[]
  /** Requests with equal keys, also of different operations, are first attempted in arrival order within a worker. */
  orderingKey?: (input: Input) => string | number | undefined
  /**
   * Whether later one-way requests with the same ordering key wait while one of this operation is being retried, or
   * is parked because it failed or crashed. Default true.
   */
  holdKey?: boolean
  /** The most calls of the handler at once, in each worker. Default: as many as there are connections for. */
  concurrency?: number
  /** How a failing one-way request is retried before it is parked. Default: for an hour, at most five minutes apart. */
  retry?: RetryOptions
  /** Default: the DataSource's, or else the database's. */
  isolation?: 'READ COMMITTED' | 'REPEATABLE READ' | 'SERIALIZABLE'
  /** Covers the retries too. Then `signal` aborts, the running statement is cancelled, and the reply is 500. Default 30,000. */
  timeoutMs?: number
  /** Runs every time, in a read-only transaction. Needs no request id, and stores nothing. */
  readOnly?: boolean
  /** Run in order around the handler, inside the steps given to `serve`. */
  steps?: readonly Step<Input>[]
  /** Turns a request away on its decoded body alone: without the database, and so before the resend check. */
  precheck?: (body: unknown) => Failure | undefined
  /** The reply's fields for a failure, or `undefined` for the general error body. `input` is there if it was valid. */
  wordFailure?: (failure: Failure, input: Input | undefined) => unknown
  /** Records a failure or refusal, in a transaction of its own. */
  onFailure?: FailureHook<Input>
  /** Run now and then by every worker that serves the operation. */
  purge?: PurgeTask
}

/** A handler of one request at a time. */
export interface RunOne<Input, Output> {
  run: (input: Input, context: Context<Input>) => Output | Promise<Output>
  /** Run waiting requests one after another in one transaction, each behind a savepoint. About twice as fast. */
  shareTransaction?: boolean
  runMany?: never
}

/** A set-based handler. */
export interface RunMany<Input, Output> {
  /**
   * Returns one result per request, equal to handling them one by one in order. A request for which nothing was
   * written may get a `Refusal` in its place. If it throws, the group is split until the culprit is alone.
   */
  runMany: (
    requests: readonly RequestContext<Input>[],
    context: TransactionContext,
  ) => readonly (Output | Refusal)[] | Promise<readonly (Output | Refusal)[]>
  run?: never
  shareTransaction?: never
}

/** A handler as the engine sees it. */
export type Definition<Input = unknown, Output = unknown> = HandlerOptions<Input> & {
  input?: StandardSchemaV1<unknown, Input>
} & (RunOne<Input, Output> | RunMany<Input, Output>)

/** The business logic of one operation. Callers send `Sent`; the schema makes `Input` of it. */
export interface Handler<Sent = unknown, Output = unknown, Input = unknown> {
  readonly definition: Definition
  /** For inference only: it is never set. */
  readonly types?: { readonly sent: Sent; readonly input: Input; readonly output: Output }
}

/** Handlers by the name of their operation. */
export type Handlers = Readonly<Record<string, Handler>>

const isBoolean = ['true or false', (value: unknown) => typeof value === 'boolean'] as const
const ISOLATION_LEVELS: unknown[] = ['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE']

const OPTIONS: Demands<Definition> = {
  input: ['a Standard Schema, such as one of zod, valibot or arktype', (value) => '~standard' in Object(value)],
  run: isFunction,
  runMany: isFunction,
  shareTransaction: isBoolean,
  rights: [
    'a list of at least one right',
    (value) => Array.isArray(value) && value.length > 0 && value.every((right) => typeof right === 'string'),
  ],
  orderingKey: isFunction,
  holdKey: isBoolean,
  concurrency: wholeNumber(1),
  retry: true,
  isolation: ['READ COMMITTED, REPEATABLE READ or SERIALIZABLE', (value) => ISOLATION_LEVELS.includes(value)],
  timeoutMs: ['from 1 to a day', (value) => typeof value === 'number' && value >= 1 && value <= 86_400_000],
  readOnly: isBoolean,
  steps: listOf('functions', isFunction),
  precheck: isFunction,
  wordFailure: isFunction,
  onFailure: isFunction,
  purge: isFunction,
}

/** Defines an operation's handler. `input` is any Standard Schema; without one, the input is the decoded body. */
export function handler<Output, Sent = unknown, Input = unknown>(
  definition: { input?: StandardSchemaV1<Sent, Input> } & HandlerOptions<NoInfer<Input>> &
    (RunOne<NoInfer<Input>, Output> | RunMany<NoInfer<Input>, Output>),
): Handler<Sent, Exclude<Output, Refusal>, Input> {
  checkOptions('handler()', definition, OPTIONS)
  const { run, runMany, shareTransaction, holdKey, orderingKey, retry } = definition as Definition
  retryPolicy(retry)
  if (holdKey !== undefined && !orderingKey) throw new TypeError('handler(): holdKey needs an orderingKey')
  if (!run === !runMany) throw new TypeError('handler(): give either run or runMany')
  if (runMany && shareTransaction) throw new TypeError('handler(): shareTransaction goes with run, not runMany')
  return { definition: definition as Definition }
}
