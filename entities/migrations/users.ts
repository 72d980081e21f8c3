import type { Migration } from './migration.js'

export const users: Migration = {
  name: 'RepriseUsers1798761600001',
  up: `
  CREATE SEQUENCE reprise.user_numbers START 2000000000;
  CREATE TABLE reprise.logins (
    login text PRIMARY KEY,
    user_id bigint NOT NULL,
    in_use boolean NOT NULL DEFAULT false
  );
  CREATE TABLE reprise.rights (
    user_id bigint,
    name text,
    PRIMARY KEY (user_id, name)
  );`,
  down: 'DROP TABLE reprise.rights, reprise.logins; DROP SEQUENCE reprise.user_numbers;',
}
