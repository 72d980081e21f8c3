import type { MigrationInterface, QueryRunner } from 'typeorm'
import { replyTableName, type ReplyTableOptions } from '../reply-table.js'
import { heldMessages } from './held-messages.js'
import { locks } from './locks.js'
import { downScript, type Migration, upScript } from './migration.js'
import { replies } from './replies.js'
import { tickets } from './tickets.js'
import { users } from './users.js'
import { workers } from './workers.js'

/** Every migration, in order. */
export const allMigrations = (options?: ReplyTableOptions): Migration[] => [
  users,
  replies(replyTableName(options)),
  heldMessages,
  locks,
  tickets,
  workers,
]

/** Reprise's migrations as TypeORM classes, to add to the `migrations` of an app's own DataSource. */
export const migrations = (options?: ReplyTableOptions): (new () => MigrationInterface)[] =>
  allMigrations(options).map(
    (migration) =>
      class implements MigrationInterface {
        readonly name = migration.name

        async up(runner: QueryRunner): Promise<void> {
          await runner.query(upScript(migration))
        }

        async down(runner: QueryRunner): Promise<void> {
          await runner.query(downScript(migration))
        }
      },
  )
