/** Values that cannot fail on the client, so that a `COMMIT` may be pipelined behind their statement. */
export type Parameter = string | number | boolean | null | Buffer

/** Runs one statement and returns its rows. */
export type Sql = <Row = Record<string, unknown>>(text: string, values?: readonly Parameter[]) => Promise<Row[]>

/** SQL for a `timestamptz` as ISO 8601 text with microseconds, whatever the session's zone and pg's type parsers. */
export const isoTime = (expression: string): string =>
  `to_char(${expression} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`

/** SQL for the interval of a number of milliseconds. */
export const milliseconds = (expression: string): string => `(${expression}::float8 * interval '1 millisecond')`

/** Any text in a form that PostgreSQL can hold, for columns that only describe. */
export const storable = (text: string): string => text.toWellFormed().replaceAll('\0', '\uFFFD')
