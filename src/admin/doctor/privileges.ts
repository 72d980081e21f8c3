import type { Sql } from '../../postgres/sql.js'
import { type Finding, ok, problem } from './finding.js'

// Asked by oid, because a role that may not use the schema may not name what is in it.
const LACKING = `
  SELECT 'the schema' AS name FROM pg_namespace WHERE nspname = 'reprise_data' AND NOT has_schema_privilege(oid, 'USAGE')
  UNION ALL (
    SELECT relname FROM pg_class
    WHERE relnamespace = to_regnamespace('reprise_data') AND CASE
      WHEN relkind = 'S' THEN NOT has_sequence_privilege(oid, 'USAGE')
      WHEN relname = 'migrations' THEN NOT has_table_privilege(oid, 'SELECT')
      WHEN relkind = 'r' THEN EXISTS (
        SELECT FROM unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) need WHERE NOT has_table_privilege(oid, need))
    END ORDER BY relname)`

/** Whether the role may do all that a worker does. */
export async function checkPrivileges(sql: Sql): Promise<Finding> {
  const [{ role } = { role: '' }] = await sql<{ role: string }>('SELECT quote_ident(current_user) AS role')
  const lacking = await sql<{ name: string }>(LACKING)
  if (lacking.length === 0) return ok(`The role ${role} lacks no privilege in the schema reprise_data.`)
  const rows = 'SELECT, INSERT, UPDATE, DELETE'
  return problem(
    `The role ${role} lacks privileges on ${lacking.map(({ name }) => name).join(', ')}.`,
    [
      '-- As the role that migrates:',
      `GRANT USAGE ON SCHEMA reprise_data TO ${role};`,
      `GRANT ${rows} ON ALL TABLES IN SCHEMA reprise_data TO ${role};`,
      `GRANT USAGE ON ALL SEQUENCES IN SCHEMA reprise_data TO ${role};`,
      `ALTER DEFAULT PRIVILEGES IN SCHEMA reprise_data GRANT ${rows} ON TABLES TO ${role};`,
      `ALTER DEFAULT PRIVILEGES IN SCHEMA reprise_data GRANT USAGE ON SEQUENCES TO ${role};`,
    ].join('\n'),
  )
}
