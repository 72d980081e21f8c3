import type { Migration } from './migration.js'

export const users: Migration = {
  name: 'RepriseUsers1798761600001',
  up: `
  CREATE SEQUENCE reprise_data.user_numbers START 2000000000;
  CREATE TABLE reprise_data.logins (
    login text PRIMARY KEY,
    user_id bigint NOT NULL,
    in_use boolean NOT NULL DEFAULT false
  );
  CREATE TABLE reprise_data.rights (
    user_id bigint,
    name text,
    PRIMARY KEY (user_id, name)
  );`,
  down: 'DROP TABLE reprise_data.rights, reprise_data.logins; DROP SEQUENCE reprise_data.user_numbers;',
}
