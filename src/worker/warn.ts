import type { Runtime } from '../chain/runtime.js'
import { describeError } from '../core/setup-error.js'
import { DatabaseAway } from '../postgres/database.js'

/** Logs the errors of background work. The database's absence is logged once, elsewhere. */
export const warnUnlessAway =
  ({ logger }: Runtime, message: string) =>
  (error: unknown): void => {
    if (!(error instanceof DatabaseAway)) logger.warn({ error: describeError(error) }, message)
  }
