// What decides, on the facts of the lookup alone, that a request is not to run. chain.ts has their order.
import { badRequest, Failure, parked, Paused, Refusal } from '../core/failure.js'
import { failed, type OwnHeaders } from '../core/outcome.js'
import { FIRST_AUTOMATIC_USER } from '../core/users.js'
import type { Attempt } from './attempt.js'
import type { Facts } from './look-up.js'
import type { AttemptResult } from './plan.js'

/** How far a caller's clock may be ahead. Keys outlive the horizon by more than this. */
const CLOCK_SKEW_MS = 300_000

type Verdict = AttemptResult | undefined

const expired = (message: string): Failure => new Failure(410, 'reply-expired', message)

const answer = ({ request, member }: Attempt, failure: Failure): AttemptResult => ({
  kind: 'answered',
  outcome: failed(request, failure, member.input),
})

/** The answer to a sender that may not act for others. It is not stored, and tells nothing of what is. */
export function checkDelegation(attempt: Attempt, facts: Facts): Verdict {
  const { delegated, info } = attempt.request
  if (!delegated || info.recordedAt || facts.hasRight(info.sender, 'r_delegate')) return undefined
  return answer(attempt, new Failure(403, 'forbidden', 'Acting on behalf of a user needs the right r_delegate.'))
}

/** The answer to a request whose key is already stored. */
export function checkResend(attempt: Attempt, facts: Facts): Verdict {
  const stored = facts.stored.get(attempt)
  if (!stored) return undefined
  const { request, input, unknownCommits } = attempt.member
  const [, status, fingerprint, processedAt, storedBy, headers, body] = stored
  if (fingerprint !== request.fingerprint) {
    const message = 'This id was already used for a request with another input or format. Use a new id.'
    return answer(attempt, new Failure(422, 'id-reused', message))
  }
  if (body === null) {
    const gone = failed(request, expired('The request was handled earlier, and its reply is no longer kept.'), input)
    const outcome = { ...gone, processedAt, replayed: true, originalStatus: Number(status) }
    return { kind: 'answered', outcome, storedBy }
  }
  const outcome = {
    status: Number(status),
    body,
    headers: headers === null ? undefined : (JSON.parse(headers) as OwnHeaders),
    processedAt,
    // An attempt at this very copy may have committed, though the connection was lost before we heard.
    replayed: !unknownCommits?.some(({ xid }) => xid === storedBy),
  }
  return { kind: 'answered', outcome, storedBy }
}

/** Where keys are not kept for ever, only a request that is younger than the horizon is known to be new. */
export function checkHorizon(attempt: Attempt, facts: Facts, horizonMs: number | undefined): Verdict {
  const { replyKey, sentAt } = attempt.request
  if (horizonMs === undefined || replyKey === undefined) return undefined
  if (typeof sentAt !== 'number') return answer(attempt, badRequest(sentAt.unknown))
  const ageMs = (facts.now - sentAt) * 1000
  if (ageMs < -CLOCK_SKEW_MS) {
    return answer(
      attempt,
      badRequest('The timestamp of the first send is in the future. It counts seconds since 1970.'),
    )
  }
  if (ageMs <= horizonMs) return undefined
  return answer(attempt, expired('The request is older than the horizon, so it may have been handled. It was not run.'))
}

/** The answer to a request that may not run now: it is parked because it crashed workers, or its operation is paused. */
export function checkAvailability(attempt: Attempt, facts: Facts): Verdict {
  const { info, delegated } = attempt.request
  const actedFor = delegated ? info.user : null
  if (facts.crashed.some(([id, login, user]) => id === info.id && login === info.login && user === actedFor)) {
    return answer(attempt, parked())
  }
  return facts.paused ? answer(attempt, new Paused(info.operation)) : undefined
}

/** Holds a new request back while earlier ones with its ordering key are deferred, or for a one-way request, parked. */
export function checkOrder({ request }: Attempt, facts: Facts): Verdict {
  const state = facts.keyStateOf(request)
  return state && (state.hasDeferred || request.oneWay)
    ? { kind: 'behind-deferred', stalled: state.stalled }
    : undefined
}

/** The refusal of a user who lacks the operation's rights. Unlike the answers above, it is stored. */
export function checkRights({ request }: Attempt, facts: Facts): Refusal | undefined {
  const { operation, info, delegated } = request
  const forbidden = (message: string): Refusal => new Refusal('forbidden', message, { status: 403 })
  if (delegated && info.user >= FIRST_AUTOMATIC_USER) {
    return forbidden(`A gateway may act only for users with numbers below ${FIRST_AUTOMATIC_USER}.`)
  }
  const rights = operation?.definition.rights
  if (!rights || info.recordedAt || rights.some((right) => facts.hasRight(info.user, right))) return undefined
  return forbidden(`The operation ${info.operation} needs the right ${rights.join(' or ')}.`)
}
