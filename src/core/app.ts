import type { DataSource } from 'typeorm'
import type { ReplyTableOptions } from './reply-table.js'
import type { FailureHook, Handlers, PurgeTask, Step } from './handler.js'
import { type Demands, isFunction, isMilliseconds, isText, listOf, wholeNumber } from './check-options.js'
import type { Logger } from './logger.js'
import type { HeaderNames } from './headers.js'

/** Handlers and what they run on. It needs no broker: `serve`, the test kit and direct replay all take it. */
export interface App extends ReplyTableOptions {
  /** The app's own, initialised or not. Reprise never reconfigures or destroys it. */
  dataSource: DataSource
  handlers: Handlers
  /** Run in order around the handler of every operation. */
  steps?: readonly Step[]
  /** For every operation that has no `onFailure` of its own. */
  onFailure?: FailureHook
  /** Run beside those that the handlers declare. */
  purgeTasks?: readonly PurgeTask[]
  /** Other names for the control headers. */
  headerNames?: Partial<HeaderNames>
  /** The login of requests without a `userId`. Default: `REPRISE_DEFAULT_USER`, or else they get 401. */
  defaultUser?: string
  /** Default: `REPRISE_MAX_BODY_BYTES`, or 1 MiB. */
  maxBodyBytes?: number
  /** Default: `REPRISE_MAX_DEPTH`, or 64. */
  maxDepth?: number
  /** How long request keys are kept. With it, requests need a `timestamp`. Default: `REPRISE_HORIZON`, or for ever. */
  horizonMs?: number
  /** How long a request with a `replyTo` waits for an absent database. Default: `REPRISE_UNAVAILABLE_AFTER`, or 30 s. */
  unavailableAfterMs?: number
  /** Default: JSON lines on standard output, or readable ones on a terminal. */
  logger?: Logger
}

export const APP_OPTIONS: Demands<App> = {
  dataSource: true,
  handlers: true,
  replyTable: true,
  headerNames: true,
  steps: listOf('functions', isFunction),
  onFailure: isFunction,
  purgeTasks: listOf('functions', isFunction),
  defaultUser: isText,
  maxBodyBytes: wholeNumber(1),
  maxDepth: wholeNumber(2, 500),
  horizonMs: isMilliseconds,
  unavailableAfterMs: isMilliseconds,
  logger: [
    'an object with debug, info, warn and error, as pino makes',
    (value) =>
      ['debug', 'info', 'warn', 'error'].every((level) => typeof Reflect.get(Object(value), level) === 'function'),
  ],
}
