// The form of a sample's files, for make.ts to write and the tests to read.
import { isUtf8 } from 'node:buffer'
import { fileURLToPath } from 'node:url'

export const SAMPLES = fileURLToPath(new URL('samples', import.meta.url))

/** The request queue, with which the name of every other queue and exchange in a sample begins. */
export const QUEUE = 'sample.requests'

/** The broker login of the workers and of the batch. */
export const WORKER_LOGIN = 'worker2'

export const BATCH_FLAGS = ['--batch', 'january']

/** Bytes for a JSON file: as text where they are text. */
export const storedBytes = (bytes: Buffer) => (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') })

/** What a receiver can tell of an outbox message. */
export const describeMessage = ({ content, properties: { messageId, type, contentType, headers } }) => ({
  messageId,
  type,
  contentType,
  headers,
  body: storedBytes(content),
})

/** The app's rows, in an order that depends on no collation. */
export const ALL_ENTRIES = 'SELECT * FROM entries ORDER BY request COLLATE "C", user_id'
