import type { Migration } from './migration.js'

export const heldMessages: Migration = {
  name: 'RepriseHeldMessages1798761600003',
  up: `
  CREATE TABLE reprise_data.paused (
    operation text PRIMARY KEY,
    paused_at timestamptz NOT NULL DEFAULT now()
  );
  CREATE TABLE reprise_data.waiting (
    id bigserial PRIMARY KEY,
    queue text NOT NULL,
    properties text NOT NULL,
    body bytea NOT NULL,
    due_at timestamptz NOT NULL DEFAULT now(),
    paused_operation text,
    leased_by uuid,
    attempts integer NOT NULL DEFAULT 0,
    crashes integer NOT NULL DEFAULT 0
  );
  CREATE INDEX waiting_due ON reprise_data.waiting (due_at, id) WHERE paused_operation IS NULL;
  CREATE INDEX waiting_paused ON reprise_data.waiting (paused_operation, id) WHERE paused_operation IS NOT NULL;
  CREATE TABLE reprise_data.outbox (
    id bigserial PRIMARY KEY,
    message_id text NOT NULL,
    operation text NOT NULL,
    exchange text NOT NULL,
    routing_key text NOT NULL,
    properties text NOT NULL,
    body bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    attempts integer NOT NULL DEFAULT 0,
    login text,
    sent_at timestamptz
  );
  CREATE INDEX outbox_unsent ON reprise_data.outbox (id) WHERE sent_at IS NULL;
  CREATE INDEX outbox_sent ON reprise_data.outbox (sent_at) WHERE sent_at IS NOT NULL;
  CREATE TABLE reprise_data.parked (
    id bigserial PRIMARY KEY,
    kind text NOT NULL,
    cause text NOT NULL,
    detail text NOT NULL,
    operation text,
    request_id text,
    login text,
    on_behalf_of bigint,
    exchange text,
    queue text NOT NULL,
    properties text NOT NULL,
    body bytea NOT NULL,
    digest text,
    parked_at timestamptz NOT NULL DEFAULT now()
  );
  CREATE UNIQUE INDEX parked_digest ON reprise_data.parked (digest);
  CREATE INDEX parked_request ON reprise_data.parked (request_id);
  CREATE INDEX parked_crashes ON reprise_data.parked (operation) WHERE cause = 'crash';`,
  down: 'DROP TABLE reprise_data.parked, reprise_data.outbox, reprise_data.waiting, reprise_data.paused;',
}
