import type { Job } from '../engine/job.js'
import { failed, type Outcome, type OwnHeaders } from '../engine/outcome.js'
import { badRequest, Failure } from './failure.js'
import type { Facts } from './look-up.js'

const expired = (message: string): Failure => new Failure(410, 'reply-expired', message)

/** The answer to a request whose key is already stored. */
export function checkResend(job: Job, facts: Facts): Outcome | undefined {
  const stored = facts.stored.get(job)
  if (!stored) return undefined
  const [, status, fingerprint, processedAt, xid, headers, body] = stored
  if (fingerprint !== job.fingerprint) {
    const message = 'This id was already used for a request with another input or format. Use a new id.'
    return failed(job, new Failure(422, 'id-reused', message))
  }
  job.storedBy = xid
  if (body === null) {
    const outcome = failed(job, expired('The request was handled earlier, and its reply is no longer kept.'))
    return { ...outcome, processedAt, replayed: true, originalStatus: Number(status) }
  }
  return {
    status: Number(status),
    body,
    headers: headers === null ? undefined : (JSON.parse(headers) as OwnHeaders),
    processedAt,
    // A run of this very job may have committed, though the connection was lost before we heard.
    replayed: !job.doubts?.some((doubt) => doubt.xid === xid),
  }
}

/** How far a caller's clock may be ahead. Keys outlive the horizon by more than this. */
const CLOCK_SKEW_MS = 300_000

/** Where keys are not kept for ever, only a request that is younger than the horizon is known to be new. */
export function checkHorizon(job: Job, facts: Facts, horizonMs: number | undefined): Outcome | undefined {
  if (horizonMs === undefined || job.key === undefined) return undefined
  if (typeof job.sentAt !== 'number') return failed(job, badRequest(job.sentAt.unknown))
  const ageMs = (facts.now - job.sentAt) * 1000
  if (ageMs < -CLOCK_SKEW_MS) {
    return failed(job, badRequest('The timestamp of the first send is in the future. It counts seconds since 1970.'))
  }
  if (ageMs <= horizonMs) return undefined
  return failed(job, expired('The request is older than the horizon, so it may have been handled. It was not run.'))
}
