-- The baselines' tables, and those of the user's handlers. Reprise's own are in its schema.
CREATE TABLE replies (
  id text COLLATE "C",
  login text COLLATE "C",
  body text NOT NULL,
  processed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (id, login)
);
CREATE TABLE locks (
  id bigint,
  doc_type text COLLATE "C",
  login text NOT NULL,
  holder text NOT NULL,
  expires timestamptz NOT NULL,
  renewed boolean NOT NULL DEFAULT false,
  PRIMARY KEY (id, doc_type)
) WITH (fillfactor = 80);
CREATE TABLE tickets (
  ticket uuid PRIMARY KEY,
  login text COLLATE "C" NOT NULL,
  scope text COLLATE "C" NOT NULL,
  used boolean NOT NULL DEFAULT false,
  position bigint NOT NULL,
  expires timestamptz NOT NULL
);
CREATE INDEX ON tickets (login, scope, used, position);
CREATE TABLE ticket_slots (
  login text COLLATE "C",
  scope text COLLATE "C",
  issued bigint NOT NULL DEFAULT 1,
  spent bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (login, scope)
) WITH (fillfactor = 70);
CREATE TABLE accounts (id integer PRIMARY KEY, cents integer NOT NULL DEFAULT 0) WITH (fillfactor = 70);
CREATE TABLE notes (n integer PRIMARY KEY);
