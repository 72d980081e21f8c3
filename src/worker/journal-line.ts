import { isUtf8 } from 'node:buffer'
import { codecFor } from '../codecs/index.js'
import { headerText } from '../core/headers.js'
import type { Message } from '../core/message.js'

/** A request whose outcome is stored. */
export interface JournalEntry {
  message: Message
  /** The request id: under the `resend` header, the first message's. */
  id: string
  operation: string
  login: string
  sender: number
  user: number
  ticket: string | undefined
  status: number
  /** Another copy's run committed, and probably has a line of its own. */
  replayed?: boolean
  /** ISO 8601 with microseconds, taken just before the commit. */
  processedAt: string
}

const OPENING = '{"time":"'
// They describe one delivery, not the request.
const TRANSPORT_HEADER = /^(x-(death|first-death|last-death|delivery-count|acquired-count)|trace(parent|state)$)/

/** An entry as one line of a replay file, with its line end. */
export function journalLine(entry: JournalEntry): string {
  const { contentType, headers, timestamp } = entry.message.properties
  const fields = JSON.stringify({
    time: entry.processedAt,
    sender: entry.login,
    senderId: entry.sender,
    onBehalfOf: entry.user === entry.sender ? undefined : entry.user,
    status: entry.status,
    replayed: entry.replayed || undefined,
    id: entry.id,
    operation: entry.operation,
    ticket: entry.ticket,
    timestamp,
    headers: ownHeaders(headers),
    contentType: contentType ?? codecFor(contentType).contentType,
  })
  // A reader takes a bare U+FFFD for a sign of the wrong encoding.
  return `${fields.slice(0, -1)},${bodyField(entry.message)}}\n`.replaceAll('\uFFFD', '\\ufffd')
}

/** Whether a file's unfinished last line is what a crash leaves of a journal line. A power cut may leave zeros. */
export function isTornJournalLine(text: string): boolean {
  const [written = ''] = text.split('\0', 1)
  return (written.startsWith(OPENING) || OPENING.startsWith(written)) && !isJson(text)
}

// As text where that gives the same input back, and otherwise byte for byte.
function bodyField({ content, properties: { contentType } }: Message): string {
  if (isUtf8(content)) {
    const text = content.toString()
    if (codecFor(contentType).format === 'xml') return `"xml":${JSON.stringify(text)}`
    const otherCharset = /charset\s*=(?!\s*"?utf-8)/i.test(contentType ?? '')
    if (!otherCharset && isJson(text)) return `"input":${text.replace(/[\r\n]/g, ' ')}`
  }
  return `"base64":"${content.toString('base64')}"`
}

function ownHeaders(headers: Record<string, unknown> = {}): object | undefined {
  const own = Object.entries(headers)
    .filter(([name]) => !TRANSPORT_HEADER.test(name))
    .map(([name, value]) => [name, Buffer.isBuffer(value) ? headerText(value) : value])
  return own.length > 0 ? (Object.fromEntries(own) as object) : undefined
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}
