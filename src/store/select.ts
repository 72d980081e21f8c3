import { isoTime } from '../postgres/sql.js'

/** Counting stops here, so that asking stays cheap when things are at their worst. */
export const COUNT_LIMIT = 100_000

/** SQL for the number of rows in `from`, up to that limit. */
export const countOf = (from: string): string =>
  `(SELECT count(*)::int FROM (SELECT FROM ${from} LIMIT ${COUNT_LIMIT}) counted)`

/** SQL that selects properties of an entity under their own names: times as ISO 8601, and bigints as numbers. */
export function select<Name extends string>(
  columns: Readonly<Record<Name, { readonly name?: string; readonly type: string }>>,
  ...properties: NoInfer<Name>[]
): string {
  const one = (property: Name): string => {
    const { name = property, type } = columns[property]
    return `${type === 'timestamptz' ? isoTime(name) : type === 'bigint' ? `${name}::float8` : name} AS "${property}"`
  }
  return properties.map(one).join(', ')
}
