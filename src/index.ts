export type {
  Context,
  PublishOptions,
  RequestContext,
  RequestInfo,
  TransactionContext,
  TransactionSql,
} from './core/context.js'
export { currentDb, outsideTransaction } from './postgres/current-db.js'
export { badRequest, Failure, isRefusal, Refusal } from './core/failure.js'
export { handler } from './core/handler.js'
export type { FailureHook, Handler, HandlerOptions, Handlers, PurgeTask, Step } from './core/handler.js'
export { checkOptions } from './core/check-options.js'
export { createDataSource } from './postgres/data-source.js'
export { sweep, type Sweep } from './store/sweep.js'
export { entities, migrate, migrations } from './store/schema.js'
export { arrayOf, isoTime, milliseconds, type Parameter, type Sql } from './postgres/sql.js'
export type { App } from './core/app.js'
export type { Answered, ParkCause, WorkerEvents } from './core/events.js'
export type { Logger } from './core/logger.js'
export { findReplies, type ReplyFilter, type StoredReply } from './admin/replies.js'
export type { HeaderNames } from './core/headers.js'
export type { RetryOptions } from './core/retry-policy.js'
export { setting } from './core/settings.js'
export { SetupError } from './core/setup-error.js'
export type { QueueOptions, ServeOptions, Worker } from './worker/options.js'
export { serve } from './worker/serve.js'
