import type { Properties } from './message.js'

/** The broker's own counts, which differ from one delivery of a message to the next. */
const COUNTS = new Set(['x-delivery-count', 'x-acquired-count'])

/** A message's properties as text for a table. */
export const storeProperties = (properties: Properties): string =>
  JSON.stringify(properties, (name, value: unknown) => (COUNTS.has(name) ? undefined : value))

const isBytes = (data: unknown): data is number[] =>
  Array.isArray(data) && data.every((byte: number) => Number.isInteger(byte) && byte >= 0 && byte < 256)

/** The properties again, with headers that were bytes as bytes. */
export const restoreProperties = (text: string): Properties =>
  JSON.parse(text, (_, value: { type?: unknown; data?: unknown } | null) =>
    value?.type === 'Buffer' && isBytes(value.data) ? Buffer.from(value.data) : value,
  ) as Properties
