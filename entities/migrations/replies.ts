import type { Migration } from './migration.js'

// The id leads the key, so that the same index finds a request by its id alone.
export const replies = (table: string): Migration => ({
  name: `RepriseReplies_${table}_1798761600002`,
  up: `
  CREATE TABLE reprise_data."${table}" (
    sender bigint,
    user_id bigint,
    processed_at timestamptz NOT NULL,
    status smallint NOT NULL,
    request_id text COLLATE "C",
    operation text COLLATE "C",
    fingerprint text NOT NULL,
    headers text,
    body text,
    PRIMARY KEY (request_id, operation, sender, user_id)
  );
  CREATE INDEX "${table}_kept" ON reprise_data."${table}" (processed_at) WHERE body IS NOT NULL;
  CREATE INDEX "${table}_cleared" ON reprise_data."${table}" (processed_at) WHERE body IS NULL;`,
  down: `DROP TABLE reprise_data."${table}";`,
})
