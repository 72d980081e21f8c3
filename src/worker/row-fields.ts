// What the deferred and the parked table keep of a request.
import { createHash, hash } from 'node:crypto'
import type { ParkCause } from '../core/events.js'
import type { Message } from '../core/message.js'
import { UNKNOWN_OPERATION } from '../core/operation.js'
import { holdsKey, type Request } from '../core/request.js'
import { storeProperties } from '../core/stored-properties.js'
import type { Parking } from '../store/parked.js'
import type { Description } from '../store/waiting/row.js'
import type { DeferOptions } from '../store/waiting/write.js'

/** A request that waits for a retry keeps its ordering key only if it holds that. */
export function rowFieldsOf(request: Request, queue: string, { retry }: DeferOptions = {}): Description {
  const { info, operation, delegated, fingerprint, oneWay } = request
  const identity = [queue, info.id, info.operation, info.login, delegated && info.user, fingerprint, oneWay]
  return {
    operation: operation?.name ?? UNKNOWN_OPERATION,
    orderingKey: retry && !holdsKey(request) ? undefined : request.orderingKey,
    oneWay,
    digest: info.id !== undefined && fingerprint ? hash('sha256', JSON.stringify(identity), 'base64url') : undefined,
  }
}

export function parkingOf(
  request: Request,
  queue: string,
  message: Message,
  cause: ParkCause,
  detail: string,
): Parking {
  const { id, operation, login, user } = request.info
  const about = JSON.stringify([queue, cause, storeProperties(message.properties)])
  return {
    queue,
    message,
    cause,
    detail,
    operation,
    requestId: id,
    login,
    onBehalfOf: request.delegated && user >= 0 ? user : undefined,
    // Without an id, two equal messages may well be two requests.
    digest: id && createHash('sha256').update(about).update(message.content).digest('base64url'),
    orderingKey: (cause === 'failed' || cause === 'crash') && holdsKey(request) ? request.orderingKey : undefined,
    position: undefined,
  }
}
