import { replyTableSql } from '../../entities/reply-table.js'
import { lookUpSql } from '../chain/look-up.js'
import { saveSql } from '../chain/save-replies.js'
import { Database } from '../database/database.js'
import { createLogger, type Logger } from '../logger.js'
import { type HeaderNames, headerNames } from '../protocol/headers.js'
import { setting } from '../settings.js'
import type { App } from './app.js'
import { createEvents, type Events } from './events.js'
import { type Operation, operationsOf } from './operation.js'

/** An app with every default filled in, and what its parts share while it runs. */
export interface Runtime {
  readonly operations: ReadonlyMap<string, Operation>
  readonly database: Database
  readonly events: Events
  readonly logger: Logger
  readonly headerNames: HeaderNames
  readonly statements: { readonly lookUp: string; readonly save: string }
  /** By operation, the one-way requests that met a pause and are not yet in the waiting table. */
  readonly shelving: Map<string, number>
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
    statements: { lookUp: lookUpSql(table), save: saveSql(table) },
    shelving: new Map(),
    defaultUser: app.defaultUser ?? setting('defaultUser'),
    maxBodyBytes: app.maxBodyBytes ?? setting('maxBodyBytes'),
    maxDepth: app.maxDepth ?? setting('maxDepth'),
    horizonMs: app.horizonMs ?? setting('horizon'),
    unavailableAfterMs: app.unavailableAfterMs ?? setting('unavailableAfter'),
  }
}
