import type { EntityManager } from 'typeorm'
import type { Parameter, Scalar, Sql } from '../core/sql.js'

export type { Parameter, Sql }

/** A statement with its parameters. */
export type Statement = readonly [text: string, values?: readonly Parameter[]]

/** A DataSource or an EntityManager as `Sql`. */
export const sqlOf =
  (target: Pick<EntityManager, 'query'>): Sql =>
  (text, values) =>
    target.query(text, values && [...values])

/** SQL for a `timestamptz` as ISO 8601 text with microseconds, whatever the session's zone and pg's type parsers. */
export const isoTime = (expression: string): string =>
  `to_char(${expression} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`

/** SQL for the interval of a number of milliseconds. */
export const milliseconds = (expression: string): string => `(${expression}::float8 * interval '1 millisecond')`

/** Any text in a form that PostgreSQL can hold, for columns that only describe. */
export const storable = (text: string): string => text.toWellFormed().replaceAll('\0', '\uFFFD')

/** One column of a set, as an array parameter that pg can send several times faster than a plain array. */
export function arrayOf<T>(items: readonly T[], pick: (item: T, index: number) => Scalar): Parameter {
  const values = items.map(pick)
  const json = JSON.stringify(values)
  // JSON and an array literal escape quotes and backslashes alike, and nothing else.
  return /\\[^"\\]/.test(json) ? values : `{${json.slice(1, -1)}}`
}

/** SQL for an array parameter whose length the planner cannot see, so that it keeps one plan and not one per call. */
export const array = (parameter: number, type: string): string => `(SELECT $${parameter}::${type}[])`

/** SQL, always true, that makes its transaction wait for the disk even where the database's default is not to. */
export const DURABLY = `CASE current_setting('synchronous_commit')
  WHEN 'off' THEN set_config('synchronous_commit', 'on', true) = 'on' ELSE true END`

/** Many bodies as three parameters: all their bytes, each start and each length. A `bytea[]` would travel as hex. */
export function packed(bodies: readonly Buffer[]): [bytes: Buffer, starts: number[], lengths: number[]] {
  let next = 1
  const lengths = bodies.map((body) => body.length)
  return [Buffer.concat(bodies), lengths.map((length) => (next += length) - length), lengths]
}
