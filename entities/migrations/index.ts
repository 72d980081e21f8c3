import type { MigrationInterface, QueryRunner } from 'typeorm'
import { deferrals } from './deferrals.js'
import { heldMessages } from './held-messages.js'
import { locks } from './locks.js'
import { downScript, type Migration, upScript } from './migration.js'
import { replies } from './replies.js'
import { tickets } from './tickets.js'
import { users } from './users.js'
import { workers } from './workers.js'

/** Every migration, in order. */
export const allMigrations = (replyTable: string): Migration[] => [
  users,
  replies(replyTable),
  heldMessages,
  locks,
  tickets,
  workers,
  deferrals,
]

/** Reprise's migrations as TypeORM classes, to add to the `migrations` of an app's own DataSource. */
export const migrations = (replyTable: string): (new () => MigrationInterface)[] =>
  allMigrations(replyTable).map(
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
