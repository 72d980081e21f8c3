import { EntitySchema } from 'typeorm'
import { table } from './table.js'

/** A row of `reprise_data.locks`. The lock is held if it has a user and has not expired. */
export interface LockRow {
  id: string
  docType: string
  userId: string | null
  holder: string | null
  fence: string | null
  /** `null` for an unlimited lock; for a freed one, when it was freed. */
  expiresAt: Date | null
}

/** General locks, for reading. Change them through the operations or the helpers of `reprise-mq/locks`. */
export const LockEntity = new EntitySchema<LockRow>({
  ...table('RepriseLock', 'locks'),
  columns: {
    id: { name: 'id', type: 'bigint', primary: true },
    docType: { name: 'doc_type', type: 'text', primary: true },
    userId: { name: 'user_id', type: 'bigint', nullable: true },
    holder: { name: 'holder', type: 'text', nullable: true },
    fence: { name: 'fence', type: 'bigint', nullable: true },
    expiresAt: { name: 'expires_at', type: 'timestamptz', nullable: true },
  },
})

/** A row of `reprise_data.forced_unlocks`. */
export interface ForcedUnlockRow {
  id: string
  lockId: string
  docType: string
  formerUserId: string
  /** The number of the user who sent admin-unlock, or the name that a tool gave. */
  freedBy: string
  freedAt: Date
}

/** Who freed whose lock, and when. */
export const ForcedUnlockEntity = new EntitySchema<ForcedUnlockRow>({
  ...table('RepriseForcedUnlock', 'forced_unlocks'),
  columns: {
    id: { name: 'id', type: 'bigint', primary: true, generated: 'increment' },
    lockId: { name: 'lock_id', type: 'bigint' },
    docType: { name: 'doc_type', type: 'text' },
    formerUserId: { name: 'former_user_id', type: 'bigint' },
    freedBy: { name: 'freed_by', type: 'text' },
    freedAt: { name: 'freed_at', type: 'timestamptz' },
  },
})
