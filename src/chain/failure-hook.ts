import { errorFields } from '../core/logger.js'
import { copyInfo } from '../core/request.js'
import { withTimeout } from '../core/timeout.js'
import { setUp } from '../postgres/begin.js'
import { type Connection, FROZEN_MS } from '../postgres/connection.js'
import { Scope } from '../postgres/scope.js'
import type { Attempt } from './attempt.js'
import type { Runtime } from './runtime.js'

const TIMEOUT_MS = 5000
const BEGIN = `BEGIN; DISCARD TEMP; ${setUp({ lockTimeoutMs: TIMEOUT_MS, idleLimitMs: FROZEN_MS }, false)}`

/** Runs the operation's `onFailure` once, in a transaction of its own. If that fails too, it is only logged. */
export async function runFailureHook({ request, member, failure, ran }: Attempt, runtime: Runtime): Promise<void> {
  // A schema that depends on the time may refuse the body by now. The hook then gets no input.
  const input = ran ? await request.readInput().catch(() => undefined) : member.input
  const record = async (connection: Connection, scope: Scope): Promise<void> => {
    await connection.query({ text: BEGIN })
    const context = scope.extend({ input, request: copyInfo(request) })
    await scope.run(async () => request.operation!.onFailure!(failure!, context))
    if (connection.doomed) throw connection.doomed
    if ((await connection.query({ text: 'COMMIT' })).command !== 'COMMIT') throw connection.doomed
  }
  let connection: Connection | undefined
  let scope: Scope | undefined
  try {
    connection = await runtime.database.acquire()
    scope = new Scope(connection, runtime, [request.info], false)
    await withTimeout(TIMEOUT_MS, record(connection, scope), `No end within ${TIMEOUT_MS} ms`)
    connection.release()
    scope.notifySubscribers('Commit')
  } catch (error) {
    scope?.abort(error)
    connection?.discard()
    scope?.notifySubscribers('Rollback')
    const { id, operation } = request.info
    runtime.logger.error({ id, operation, ...errorFields(error) }, 'onFailure failed')
  }
}
