import type { Migration } from './migration.js'

// A used ticket has no expiry. A slot's row holds counters, so that no request has to count its tickets.
export const tickets: Migration = {
  name: 'RepriseTickets1798761600005',
  up: `
  CREATE TABLE reprise_data.tickets (
    ticket uuid PRIMARY KEY,
    user_id bigint NOT NULL,
    position bigint NOT NULL,
    expires_at timestamptz,
    used boolean NOT NULL,
    scope text COLLATE "C" NOT NULL
  );
  CREATE INDEX tickets_slot ON reprise_data.tickets (user_id, scope, used, position);
  CREATE INDEX tickets_expiry ON reprise_data.tickets (expires_at) WHERE expires_at IS NOT NULL;
  CREATE TABLE reprise_data.ticket_slots (
    user_id bigint,
    oldest bigint NOT NULL DEFAULT 0,
    newest bigint NOT NULL,
    size bigint NOT NULL,
    used boolean,
    scope text COLLATE "C",
    PRIMARY KEY (user_id, scope, used)
  ) WITH (fillfactor = 70);`,
  down: 'DROP TABLE reprise_data.ticket_slots, reprise_data.tickets;',
}
