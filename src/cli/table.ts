import Table from 'cli-table3'

/** What a terminal would obey, or let reorder the text around it. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu
/** cli-table3 takes quadratic time in its rows, so a long list is printed as several tables. */
const ROWS_PER_TABLE = 200

type Cell = string | number | bigint | boolean | null | undefined | readonly string[]

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Callers' text on one line, with its control characters spelt out so that a terminal only shows them. */
export const printable = (text: string): string => text.replace(UNSAFE, escape)

/** Like `printable`, but lines and tabs stay. */
export const printableLines = (text: string): string =>
  text.replaceAll('\r\n', '\n').replace(UNSAFE, (found) => ('\n\t'.includes(found) ? found : escape(found)))

/** Prints a value as JSON that is safe on a terminal, and still parses to the same value. */
export const printJson = (value: unknown): void => console.log(printableLines(JSON.stringify(value, null, 2)))

const cellText = (cell: Cell): string => printable(Array.isArray(cell) ? cell.join(', ') : String(cell ?? ''))

/** Prints rows as a table whose columns are the first row's keys, or as a JSON array. */
export function printTable<Row extends { [Key in keyof Row]: Cell }>(
  rows: readonly Row[],
  { json = false, empty = 'None.' }: { json?: boolean; empty?: string } = {},
): void {
  if (json) return printJson(rows)
  if (!rows[0]) return console.log(empty)
  const head = Object.keys(rows[0]) as (keyof Row & string)[]
  for (let start = 0; start < rows.length; start += ROWS_PER_TABLE) {
    const table = new Table({ head, style: { head: [], border: [], compact: true } })
    table.push(...rows.slice(start, start + ROWS_PER_TABLE).map((row) => head.map((key) => cellText(row[key]))))
    console.log(table.toString())
  }
}

/** Prints one record, a field to a line, without the fields that have no value. */
export function printRecord<Row extends { [Key in keyof Row]: Cell }>(record: Row): void {
  const table = new Table({ style: { head: [], border: [], compact: true } })
  for (const [name, cell] of Object.entries<Cell>(record)) if (cell != null) table.push([name, cellText(cell)])
  console.log(table.toString())
}
