// What workers report of themselves, for the console.
import type { WorkerSampleRow } from '../../entities/operations.js'
import type { PurgeTask } from '../core/handler.js'
import { milliseconds, type Sql } from '../postgres/sql.js'
import { sweepOld } from './sweep.js'

/** As far back as the console's charts go. */
const KEPT_MS = 3_600_000

type NewSample = Omit<WorkerSampleRow, 'sampledAt'>

export const addSample = (sql: Sql, { worker, name, state, spanMs, depths, counts }: NewSample): Promise<unknown> =>
  sql(
    'INSERT INTO reprise_data.worker_samples (worker, name, state, span_ms, depths, counts) VALUES ($1, $2, $3, $4, $5, $6)',
    [worker, name, state, spanMs, depths, counts],
  )

/** The samples of the last `windowMs`, oldest first, with their JSON read, and `at` in milliseconds since 1970. */
export const readSamples = <Sample>(sql: Sql, windowMs: number): Promise<Sample[]> =>
  sql(
    `SELECT (extract(epoch FROM sampled_at) * 1000)::float8 AS at, span_ms AS "spanMs", worker, name, state,
       depths::json, counts::json
     FROM reprise_data.worker_samples WHERE sampled_at > now() - ${milliseconds('$1')} ORDER BY sampled_at`,
    [windowMs],
  )

export const samplePurge = (): PurgeTask => sweepOld('reprise_data.worker_samples', 'sampled_at', KEPT_MS)
