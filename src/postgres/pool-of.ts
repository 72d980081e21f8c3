// Apart from data-source.ts, whose types are public and must not need those of pg.
import type pg from 'pg'
import type { DataSource } from 'typeorm'
import { SetupError } from '../core/setup-error.js'

/** The pool of a DataSource, while that is initialised. */
export const poolOf = (dataSource: DataSource): (pg.Pool & { Client: typeof pg.Client }) | undefined =>
  (dataSource.driver as unknown as { master?: pg.Pool & { Client: typeof pg.Client } }).master

/** A worker watches and cancels statements at their socket, which pg-native hides. @throws SetupError for that. */
export function requireJavaScriptDriver(dataSource: DataSource): void {
  const { Client, options } = poolOf(dataSource)!
  if ('connection' in new Client(options)) return
  throw new SetupError(
    'The DataSource runs on pg-native, which Reprise cannot use. Make it with createDataSource(), or give it the ' +
      'option "driver: { ...pg, native: null }". Leave NODE_PG_FORCE_NATIVE unset.',
  )
}
