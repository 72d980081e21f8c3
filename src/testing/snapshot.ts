import type { EntityManager } from 'typeorm'
import { replyTableSql, type ReplyTableOptions } from '../core/reply-table.js'

const TABLES = `
  SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
  WHERE schemaname NOT IN ('pg_catalog', 'information_schema')
    AND format('%I.%I', schemaname, tablename)::regclass <> ALL($1::regclass[])
  ORDER BY 1`

/** The rows of every table but Reprise's records of requests: as text, which rounds no number, and in one order. */
export async function readTables(
  db: EntityManager,
  options: ReplyTableOptions,
  ignored: readonly string[],
): Promise<Record<string, string[]>> {
  const tables: Record<string, string[]> = {}
  const records = ['reprise_data.migrations', 'reprise_data.outbox', replyTableSql(options)]
  for (const { name } of await db.query<{ name: string }[]>(TABLES, [records])) {
    const text = `SELECT (to_jsonb(t.*) - $1::text[])::text AS row FROM ${name} t ORDER BY 1`
    tables[name] = (await db.query<{ row: string }[]>(text, [ignored])).map(({ row }) => row)
  }
  return tables
}

/** Plain data without the ignored keys, at any depth. */
export const without = <T>(value: T, ignored: readonly string[]): T =>
  JSON.parse(JSON.stringify(value, (key, inner: unknown) => (ignored.includes(key) ? undefined : inner))) as T
