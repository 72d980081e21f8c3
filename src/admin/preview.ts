import { xmlText } from '../codecs/text.js'
import type { Sql } from '../postgres/sql.js'
import type { Properties } from '../core/message.js'
import { type Parked, readParked } from './parked.js'

const READ_BYTES = 16_777_216
const SHOWN_CHARACTERS = 65_536

/** A parked record for a person to read. */
export interface Preview extends Parked {
  properties: Properties
  /** The start of the body: as text, or in base64 if it is none. */
  body: string
  bodyEncoding: 'text' | 'base64'
  /** Whether the body is longer than what is shown. */
  truncated: boolean
}

function readable(bytes: Buffer, contentType?: string): Pick<Preview, 'body' | 'bodyEncoding'> {
  try {
    return { body: xmlText(bytes, contentType), bodyEncoding: 'text' }
  } catch {
    return { body: bytes.toString('base64'), bodyEncoding: 'base64' }
  }
}

/** One parked record, with the start of its body in readable form. */
export async function previewParked(sql: Sql, id: number): Promise<Preview | undefined> {
  const record = await readParked(sql, id, READ_BYTES)
  if (!record) return undefined
  const { body, bodyEncoding } = readable(record.body, record.properties.contentType)
  return { ...record, body: body.slice(0, SHOWN_CHARACTERS), bodyEncoding, truncated: body.length > SHOWN_CHARACTERS }
}
