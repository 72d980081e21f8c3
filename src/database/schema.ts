import type { EntitySchema, MigrationInterface } from 'typeorm'
import { entities as allEntities } from '../../entities/index.js'
import { migrations as migrationClasses } from '../../entities/migrations/index.js'
import type { ReplyTableOptions } from '../../entities/reply-table.js'
import { checkOptions } from '../check-options.js'
import { APP_OPTIONS } from '../engine/app.js'

/** Reprise's tables as TypeORM entities, for code that wants to query them. */
export function entities(options?: ReplyTableOptions): EntitySchema[] {
  checkOptions('entities()', options, APP_OPTIONS)
  return allEntities(options)
}

/** Reprise's migrations as TypeORM classes, to add to the `migrations` of an app's own DataSource. */
export function migrations(options?: ReplyTableOptions): (new () => MigrationInterface)[] {
  checkOptions('migrations()', options, APP_OPTIONS)
  return migrationClasses(options)
}
