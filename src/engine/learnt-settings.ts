import type { GroupPlan, Rollback } from '../chain/plan.js'
import { FROZEN_MS } from '../postgres/connection.js'
import { sqlState } from '../postgres/sql-errors.js'

const INSUFFICIENT_PRIVILEGE = '42501'

/** Settings of an operation's transactions that change once its handler has shown the need. */
export class LearntSettings {
  idleLimitMs = FROZEN_MS
  restoresRole = false

  /** Returns whether the transaction failed on one of these settings, which is then changed for the next. */
  learnFrom({ phase, error, connectionLost, seemedFrozen }: Rollback, plan: GroupPlan): boolean {
    if (!plan.operation) return false
    // The handler has left another role behind.
    if (phase === 'commit' && sqlState(error) === INSUFFICIENT_PRIVILEGE && !plan.restoresRole) {
      this.restoresRole = true
      return true
    }
    // It has computed for so long that the server took the worker for frozen.
    if (!connectionLost || !seemedFrozen || plan.idleLimitMs >= plan.operation.timeoutMs) return false
    this.idleLimitMs = plan.operation.timeoutMs
    return true
  }
}
