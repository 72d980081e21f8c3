import type { Migration } from './migration.js'

// Unlogged: a sample then waits for no disk, and a crash costs only the console's charts.
export const workers: Migration = {
  name: 'RepriseWorkers1798761600006',
  up: `
  CREATE UNLOGGED TABLE reprise_data.worker_samples (
    sampled_at timestamptz DEFAULT clock_timestamp(),
    worker uuid,
    name text NOT NULL,
    state text NOT NULL,
    span_ms integer NOT NULL,
    depths text NOT NULL,
    counts text NOT NULL,
    PRIMARY KEY (sampled_at, worker)
  );`,
  down: 'DROP TABLE reprise_data.worker_samples;',
}
