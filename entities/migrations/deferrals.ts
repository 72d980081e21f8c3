import type { Migration } from './migration.js'

// Every new column has a default, so a worker of 0.1.0 can go on writing. Its rows have no operation, and are read by
// the first newer worker that finds them due. Newer workers set `due_at` to infinity, which hides a row from 0.1.0.
// A column named `operation` would capture a name in 0.1.0's recursive search for due rows, which would then never end.
export const deferrals: Migration = {
  name: 'RepriseDeferrals1798761600007',
  up: `
  ALTER TABLE reprise_data.waiting
    ADD operation_name text NOT NULL DEFAULT '',
    ADD run_at timestamptz DEFAULT now(),
    ADD ordering_key text COLLATE "C",
    ADD one_way boolean NOT NULL DEFAULT true,
    ADD overflow boolean NOT NULL DEFAULT false,
    ADD started boolean,
    ADD digest text COLLATE "C",
    ADD reply_addresses text[],
    ADD deferred_at timestamptz NOT NULL DEFAULT now(),
    ADD failing_since timestamptz,
    ADD last_error text;
  CREATE INDEX waiting_runnable ON reprise_data.waiting (queue, operation_name, (paused_operation IS NOT NULL), run_at, id)
    WHERE run_at IS NOT NULL;
  CREATE INDEX waiting_keys ON reprise_data.waiting (ordering_key, queue, one_way, id) WHERE ordering_key IS NOT NULL;
  CREATE INDEX waiting_digest ON reprise_data.waiting (digest) WHERE digest IS NOT NULL;
  CREATE INDEX waiting_overflow ON reprise_data.waiting (queue) WHERE overflow;
  CREATE INDEX waiting_suspects ON reprise_data.waiting (crashes, id) WHERE crashes > 0;
  ALTER TABLE reprise_data.parked ADD ordering_key text COLLATE "C", ADD position bigint;
  CREATE INDEX parked_keys ON reprise_data.parked (ordering_key, queue, position) WHERE ordering_key IS NOT NULL;
  ALTER TABLE reprise_data.outbox ADD last_error text;`,
  down: `
  UPDATE reprise_data.waiting SET due_at = coalesce(run_at, now()) WHERE due_at = 'infinity';
  DROP INDEX reprise_data.waiting_suspects;
  ALTER TABLE reprise_data.waiting DROP operation_name, DROP run_at, DROP ordering_key, DROP one_way, DROP overflow,
    DROP started, DROP digest, DROP reply_addresses, DROP deferred_at, DROP failing_since, DROP last_error;
  ALTER TABLE reprise_data.parked DROP ordering_key, DROP position;
  ALTER TABLE reprise_data.outbox DROP last_error;`,
}
