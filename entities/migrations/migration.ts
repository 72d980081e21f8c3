/** One change to the schema `reprise_data`. Once released it never changes; a later one follows it. */
export interface Migration {
  /** Ends in the 13-digit timestamp by which TypeORM orders migrations. */
  readonly name: string
  readonly up: string
  readonly down: string
}

// The schema is not named plain `reprise`: it would be the default one of a role of that name, and hide the app's tables.

/** Serialises all runners until their transactions end. A connection-level lock would not survive PgBouncer. */
const lock = `PERFORM pg_advisory_xact_lock(32199698154812261);`

/**
 * One statement that applies a migration unless our ledger has it. So it is safe from many workers at once, and
 * it does not matter whether `reprise migrate`, psql or an app's own TypeORM runner gets there first.
 */
export const upScript = ({ name, up }: Migration): string => `DO $migration$ BEGIN
  ${lock}
  IF to_regnamespace('reprise_data') IS NULL THEN CREATE SCHEMA reprise_data; END IF;
  IF to_regclass('reprise_data.migrations') IS NULL THEN
    CREATE TABLE reprise_data.migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
  END IF;
  IF EXISTS (SELECT FROM reprise_data.migrations WHERE name = '${name}') THEN RETURN; END IF;
  ${up.trim()}
  INSERT INTO reprise_data.migrations (name) VALUES ('${name}');
END $migration$;`

/** One statement that reverts a migration, and so drops its data. */
export const downScript = ({ name, down }: Migration): string => `DO $migration$ BEGIN
  ${lock}
  DELETE FROM reprise_data.migrations WHERE name = '${name}';
  IF FOUND THEN ${down} END IF;
END $migration$;`
