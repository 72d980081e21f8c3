// Apart from data-source.ts, whose types are public and must not need those of pg.
import type pg from 'pg'
import type { DataSource } from 'typeorm'

/** The pool of a DataSource, while that is initialised. */
export const poolOf = (dataSource: DataSource): (pg.Pool & { Client: typeof pg.Client }) | undefined =>
  (dataSource.driver as unknown as { master?: pg.Pool & { Client: typeof pg.Client } }).master
