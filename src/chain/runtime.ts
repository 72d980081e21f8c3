import { replyTableSql } from '../core/reply-table.js'
import { lookUpIn } from '../store/look-up.js'
import { replySaver } from '../store/replies.js'
import { Database } from '../postgres/database.js'
import { createLogger, type Logger } from '../core/logger.js'
import { type HeaderNames, headerNames } from '../core/headers.js'
import { setting } from '../core/settings.js'
import type { App } from '../core/app.js'
import { createEvents, type Events } from '../core/events.js'
import { type Operation, operationsOf } from '../core/operation.js'

/** An app with every default filled in, and what its parts share while it runs. */
export interface Runtime {
  readonly operations: ReadonlyMap<string, Operation>
  readonly database: Database
  readonly events: Events
  readonly logger: Logger
  readonly headerNames: HeaderNames
  /** The two statements on the app's reply table. */
  readonly lookUp: ReturnType<typeof lookUpIn>
  readonly saveReplies: ReturnType<typeof replySaver>
  readonly defaultUser: string | undefined
  readonly maxBodyBytes: number
  readonly maxDepth: number
  readonly horizonMs: number | undefined
  readonly unavailableAfterMs: number
}

/** @throws SetupError for an app that cannot be served. */
export function runtimeOf(app: App): Runtime {
  const logger = app.logger ?? createLogger()
  const table = replyTableSql(app)
  return {
    operations: operationsOf(app, logger),
    database: new Database(app.dataSource, logger),
    events: createEvents(logger),
    logger,
    headerNames: headerNames(app.headerNames),
    lookUp: lookUpIn(table),
    saveReplies: replySaver(table),
    defaultUser: app.defaultUser ?? setting('defaultUser'),
    maxBodyBytes: app.maxBodyBytes ?? setting('maxBodyBytes'),
    maxDepth: app.maxDepth ?? setting('maxDepth'),
    horizonMs: app.horizonMs ?? setting('horizon'),
    unavailableAfterMs: app.unavailableAfterMs ?? setting('unavailableAfter'),
  }
}
