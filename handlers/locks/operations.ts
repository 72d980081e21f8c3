import { checkOptions, type Handler, handler, type HandlerOptions, type RequestContext } from '../../src/index.js'
import { type Fields, readText, readTimeout, schemaOf } from '../common/fields.js'
import { UNTIL_OPTIONS, untilFormat, type UntilOptions } from '../common/until.js'
import { applyCommands } from './apply.js'
import { keyText, plainId, readKey } from './key.js'
import { adminUnlockReply, badId, generalLockReply, wordFailure } from './replies.js'
import type { AdminUnlockReply, GeneralLockReply, LockInput } from './replies.js'
import type { LockCommand } from './rules.js'
import { purgeLocks } from './store.js'

/** What a caller sends to admin-unlock. */
export interface AdminUnlockRequest {
  /** A signed 64-bit integer; as text if it is past 2^53. */
  id: string | number
  'doc-type'?: string
}

/** What a caller sends to general-lock. */
export interface GeneralLockRequest extends AdminUnlockRequest {
  /** `true` locks and `false` unlocks. Default: test. */
  lock?: boolean | 'true' | 'false' | 'test'
  /** Seconds to hold the lock. Default 0: unlimited. */
  timeout?: string | number
  /** Tells apart the processes of one user. */
  holder?: string
}

/** The lock operations by name. */
export type LockHandlers = {
  'general-lock': Handler<GeneralLockRequest, GeneralLockReply, LockInput>
  'admin-unlock': Handler<AdminUnlockRequest, AdminUnlockReply, LockInput>
}

function readGeneralLock(fields: Fields): LockInput {
  const { id, docType } = readKey(fields.id, fields['doc-type'])
  const lock = typeof fields.lock === 'object' ? '' : readText('lock', fields.lock)
  const action = lock === 'true' ? 'lock' : lock === 'false' ? 'unlock' : 'test'
  const timeoutMs = action === 'lock' ? readTimeout(fields.timeout) : 0
  return { id, docType, action, holder: readText('holder', fields.holder), timeoutMs }
}

const readAdminUnlock = (fields: Fields): LockInput => ({
  ...readKey(fields.id, fields['doc-type']),
  action: 'force',
  holder: '',
  timeoutMs: 0,
})

function commandOf({ input, request }: RequestContext<LockInput>): LockCommand {
  const { id, docType, action, holder, timeoutMs } = input
  return { id, docType, action, holder, timeoutMs, user: request.user, recordedAt: request.recordedAt }
}

const shared: HandlerOptions<LockInput> = {
  isolation: 'READ COMMITTED',
  orderingKey: (input) => `reprise.lock ${keyText(input)}`,
  precheck: (body) => (plainId((body as Fields | null | undefined)?.id) === undefined ? badId : undefined),
  wordFailure,
  purge: purgeLocks,
}

/** The handlers of general-lock and admin-unlock, to spread into those given to `serve`. */
export function lockHandlers(options: UntilOptions = {}): LockHandlers {
  checkOptions('lockHandlers()', options, UNTIL_OPTIONS)
  const until = untilFormat(options)
  return {
    'general-lock': handler({
      ...shared,
      input: schemaOf<GeneralLockRequest, LockInput>(['id', 'doc-type', 'lock', 'timeout', 'holder'], readGeneralLock),
      async runMany(requests, { sql }) {
        const outcomes = await applyCommands(sql, requests.map(commandOf))
        return outcomes.map((outcome, index) => {
          const { input, setHeader } = requests[index]!
          if (outcome.result === 'taken' || outcome.result === 'renewed') setHeader('fence', outcome.lock.fence)
          return generalLockReply(input, outcome, until)
        })
      },
    }),
    'admin-unlock': handler({
      ...shared,
      input: schemaOf<AdminUnlockRequest, LockInput>(['id', 'doc-type'], readAdminUnlock),
      rights: ['r_admin', 'r_unlock'],
      async runMany(requests, { sql }) {
        const outcomes = await applyCommands(sql, requests.map(commandOf))
        return outcomes.map((outcome, index) => adminUnlockReply(requests[index]!.input, outcome))
      },
    }),
  }
}
