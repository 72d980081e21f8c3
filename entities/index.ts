import type { EntitySchema } from 'typeorm'
import { OutboxEntity, ParkedEntity, WaitingEntity } from './held-message.js'
import { ForcedUnlockEntity, LockEntity } from './lock.js'
import { PauseEntity, WorkerSampleEntity } from './operations.js'
import { replyEntity } from './reply.js'
import { TicketEntity } from './ticket.js'
import { LoginEntity, RightEntity } from './user.js'

/** Reprise's tables as TypeORM entities, for code that wants to query them. A worker needs none of them. */
export const entities = (replyTable: string): EntitySchema[] => [
  LoginEntity,
  RightEntity,
  replyEntity(replyTable),
  WaitingEntity,
  OutboxEntity,
  ParkedEntity,
  PauseEntity,
  WorkerSampleEntity,
  LockEntity,
  ForcedUnlockEntity,
  TicketEntity,
]
