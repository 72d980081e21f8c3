import type { Migration } from './migration.js'

// No index but the key, and room in each page: a renewal or a release then updates a row in place.
export const locks: Migration = {
  name: 'RepriseLocks1798761600004',
  up: `
  CREATE SEQUENCE reprise_data.fences;
  CREATE TABLE reprise_data.locks (
    id bigint,
    user_id bigint,
    fence bigint,
    expires_at timestamptz,
    doc_type text COLLATE "C",
    holder text,
    PRIMARY KEY (id, doc_type)
  ) WITH (fillfactor = 80);
  CREATE TABLE reprise_data.forced_unlocks (
    id bigserial PRIMARY KEY,
    lock_id bigint NOT NULL,
    doc_type text NOT NULL,
    former_user_id bigint NOT NULL,
    freed_by text NOT NULL,
    freed_at timestamptz NOT NULL DEFAULT clock_timestamp()
  );`,
  down: 'DROP TABLE reprise_data.forced_unlocks, reprise_data.locks; DROP SEQUENCE reprise_data.fences;',
}
