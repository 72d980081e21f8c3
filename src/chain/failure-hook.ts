import { type Connection, FROZEN_MS } from '../database/connection.js'
import type { Job } from '../engine/job.js'
import type { Runtime } from '../engine/runtime.js'
import { errorFields } from '../logger.js'
import { NOTE_ROLE } from './begin.js'
import type { Failure } from './failure.js'
import { Scope } from './scope.js'

const TIMEOUT_MS = 5000

/** Runs the operation's `onFailure` once, in a transaction of its own. If that fails too, it is only logged. */
export async function runFailureHook(job: Job, failure: Failure, runtime: Runtime): Promise<void> {
  const { request } = job
  let connection: Connection | undefined
  let scope: Scope | undefined
  let timer: NodeJS.Timeout | undefined
  const record = async (connection: Connection, scope: Scope): Promise<void> => {
    await connection.query({
      text: `BEGIN; DISCARD TEMP; SET LOCAL idle_in_transaction_session_timeout = ${FROZEN_MS}; SELECT ${NOTE_ROLE}`,
    })
    await scope.run(async () => job.operation!.onFailure!(failure, scope.extend(job.handOut())))
    if (connection.doomed) throw connection.doomed
    if ((await connection.query({ text: 'COMMIT' })).command !== 'COMMIT') throw connection.doomed
  }
  // A schema that depends on the time may refuse the body by now. The hook then gets no input.
  await job.restoreInput().catch(() => {})
  try {
    connection = await runtime.database.acquire()
    scope = new Scope(connection, runtime, [request], false)
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, TIMEOUT_MS, new DOMException(`No end within ${TIMEOUT_MS} ms`, 'TimeoutError'))
    })
    await Promise.race([record(connection, scope), timeout])
    connection.release()
    scope.announce('Commit')
  } catch (error) {
    scope?.abort(error)
    connection?.discard()
    scope?.announce('Rollback')
    runtime.logger.error({ id: request.id, operation: request.operation, ...errorFields(error) }, 'onFailure failed')
  } finally {
    clearTimeout(timer)
  }
}
