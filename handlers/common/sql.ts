/** SQL for a `timestamptz` as whole milliseconds since 1970, which no session's time zone can change. */
export const toEpoch = (time: string): string => `(date_part('epoch'::text, ${time}) * 1000)::bigint`

/** SQL for the `timestamptz` of milliseconds since 1970. */
export const fromEpoch = (epoch: string): string => `to_timestamp((${epoch})::float8 / 1000)`

/** SQL that selects one JSON value as the text `json`, so that an app's type parsers have no say in it. */
export const asJson = (value: string): string => `${value}::text AS json`

/** The value of a statement that selected {@link asJson}. */
export const readJson = <T>([row]: readonly Record<string, unknown>[]): T => JSON.parse(row?.json as string) as T
