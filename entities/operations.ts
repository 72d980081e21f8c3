import { EntitySchema } from 'typeorm'
import { PAUSE_COLUMNS } from './columns.js'
import { table } from './table.js'

/** A row of `reprise_data.paused`. */
export interface PauseRow {
  operation: string
  pausedAt: Date
}

/** An operation is paused for as long as it has a row here. */
export const PauseEntity = new EntitySchema<PauseRow>({
  ...table('ReprisePause', 'paused'),
  columns: PAUSE_COLUMNS,
})

/** A row of `reprise_data.worker_samples`. */
export interface WorkerSampleRow {
  sampledAt: Date
  worker: string
  /** Its host and process id. */
  name: string
  state: string
  /** The time that `counts` covers. */
  spanMs: number
  /** JSON: the depth of each queue. */
  depths: string
  /** JSON: each operation's requests by outcome. */
  counts: string
}

/** What workers report for the console. For reading. */
export const WorkerSampleEntity = new EntitySchema<WorkerSampleRow>({
  ...table('RepriseWorkerSample', 'worker_samples'),
  columns: {
    sampledAt: { name: 'sampled_at', type: 'timestamptz', primary: true },
    worker: { type: 'uuid', primary: true },
    name: { type: 'text' },
    state: { type: 'text' },
    spanMs: { name: 'span_ms', type: 'integer' },
    depths: { type: 'text' },
    counts: { type: 'text' },
  },
})
