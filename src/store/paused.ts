import { PAUSE_COLUMNS } from '../../entities/columns.js'
import type { Sql } from '../postgres/sql.js'
import { select } from './select.js'

export interface Pause {
  operation: string
  pausedAt: string
}

/** SQL for whether the operation that `name` gives is paused. */
export const isPaused = (name: string): string =>
  `EXISTS (SELECT FROM reprise_data.paused pause WHERE pause.operation = ${name})`

/** The operations that are paused. */
export const listPaused = (sql: Sql): Promise<Pause[]> =>
  sql(`SELECT ${select(PAUSE_COLUMNS, 'operation', 'pausedAt')} FROM reprise_data.paused ORDER BY operation`)

/** Stops an operation on all workers, and returns whether it was running. */
export async function pause(sql: Sql, operation: string): Promise<boolean> {
  const text = 'INSERT INTO reprise_data.paused (operation) VALUES ($1) ON CONFLICT DO NOTHING RETURNING operation'
  return (await sql(text, [operation])).length > 0
}

/** Lets an operation run again, and returns whether it was paused. The workers release the requests that waited. */
export async function resume(sql: Sql, operation: string): Promise<boolean> {
  return (await sql('DELETE FROM reprise_data.paused WHERE operation = $1 RETURNING operation', [operation])).length > 0
}
