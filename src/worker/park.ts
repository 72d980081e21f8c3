import { createHash } from 'node:crypto'
import { array, DURABLY, packed, type Sql, storable } from '../database/sql.js'
import type { ParkCause } from '../engine/events.js'
import type { Job } from '../engine/job.js'
import type { Message } from '../protocol/message.js'
import { storeProperties } from '../protocol/stored-properties.js'

const LONGEST_DETAIL = 2000
const LONGEST_NAME = 255

/** A request to be parked. */
export interface Parking {
  readonly queue: string
  readonly message: Message
  readonly job: Job
  readonly cause: ParkCause
  readonly detail: string
  /** Its row in `waiting`, which goes in the same statement. */
  readonly row: string | undefined
}

const PARK = `
  WITH gone AS (DELETE FROM reprise_data.waiting WHERE id = ANY($1::bigint[]))
  INSERT INTO reprise_data.parked (kind, cause, detail, operation, request_id, login, on_behalf_of, queue, properties, digest, body)
  SELECT 'request', cause, detail, operation, id, login, acted_for, queue, properties, digest,
    substring($11::bytea FROM start FOR length)
  FROM unnest(${[2, 3, 4, 5, 6].map((n) => array(n, 'text')).join(', ')}, ${array(7, 'bigint')},
    ${[8, 9, 10].map((n) => array(n, 'text')).join(', ')}, ${array(12, 'int')}, ${array(13, 'int')})
    p(cause, detail, operation, id, login, acted_for, queue, properties, digest, start, length)
  WHERE ${DURABLY}
  ON CONFLICT (digest) DO NOTHING`

/** Parks requests. A copy of one that is already parked adds nothing. */
export async function park(sql: Sql, parkings: readonly Parking[]): Promise<void> {
  const name = (text: string | undefined): string | null => (text ? storable(text.slice(0, LONGEST_NAME)) : null)
  await sql(PARK, [
    parkings.flatMap(({ row }) => row ?? []),
    parkings.map(({ cause }) => cause),
    parkings.map(({ detail }) => storable(detail.slice(0, LONGEST_DETAIL))),
    parkings.map(({ job }) => name(job.request.operation)),
    parkings.map(({ job }) => name(job.request.id)),
    parkings.map(({ job }) => name(job.request.login)),
    parkings.map(({ job }) => (job.delegated && job.request.user >= 0 ? job.request.user : null)),
    parkings.map(({ queue }) => queue),
    parkings.map(({ message }) => storeProperties(message.properties)),
    parkings.map(digestOf),
    ...packed(parkings.map(({ message }) => message.content)),
  ])
}

/** Without an id, two equal messages may well be two requests. */
function digestOf({ queue, message, job, cause }: Parking): string | null {
  if (job.request.id === undefined) return null
  const about = JSON.stringify([queue, cause, storeProperties(message.properties)])
  return createHash('sha256').update(about).update(message.content).digest('base64url')
}
