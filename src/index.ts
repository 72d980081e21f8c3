export type {
  Context,
  PublishOptions,
  RequestContext,
  RequestInfo,
  TransactionContext,
  TransactionSql,
} from './chain/context.js'
export { currentDb, outsideTransaction } from './chain/current-db.js'
export { badRequest, Failure, isRefusal, Refusal } from './chain/failure.js'
export { handler } from './chain/handler.js'
export type { FailureHook, Handler, HandlerOptions, Handlers, PurgeTask, Step } from './chain/handler.js'
export { checkOptions } from './check-options.js'
export { createDataSource, migrate } from './database/data-source.js'
export { entities, migrations } from './database/schema.js'
export { arrayOf, isoTime, milliseconds, type Parameter, type Sql } from './database/sql.js'
export type { App } from './engine/app.js'
export type { Answered, ParkCause, WorkerEvents } from './engine/events.js'
export type { Logger } from './logger.js'
export { findReplies, type ReplyFilter, type StoredReply } from './operations/replies.js'
export type { HeaderNames } from './protocol/headers.js'
export { setting } from './settings.js'
export { SetupError } from './setup-error.js'
export type { QueueOptions, ServeOptions, Worker } from './worker/options.js'
export { serve } from './worker/serve.js'
