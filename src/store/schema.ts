import type { DataSource, EntitySchema, MigrationInterface } from 'typeorm'
import { entities as allEntities } from '../../entities/index.js'
import { migrations as migrationClasses } from '../../entities/migrations/index.js'
import { replyTableName, type ReplyTableOptions } from '../core/reply-table.js'
import { checkOptions } from '../core/check-options.js'
import { APP_OPTIONS } from '../core/app.js'
import { initialize } from '../postgres/data-source.js'
import { sqlOf } from '../postgres/sql.js'
import { applyMigrations } from './migrations.js'

/** Reprise's tables as TypeORM entities, for code that wants to query them. */
export function entities(options?: ReplyTableOptions): EntitySchema[] {
  checkOptions('entities()', options, APP_OPTIONS)
  return allEntities(replyTableName(options))
}

/** Reprise's migrations as TypeORM classes, to add to the `migrations` of an app's own DataSource. */
export function migrations(options?: ReplyTableOptions): (new () => MigrationInterface)[] {
  checkOptions('migrations()', options, APP_OPTIONS)
  return migrationClasses(replyTableName(options))
}

/** Creates or upgrades Reprise's own tables, and no others. Safe from many workers at once. Returns what it applied. */
export async function migrate(dataSource: DataSource, options?: ReplyTableOptions): Promise<string[]> {
  checkOptions('migrate()', options, APP_OPTIONS)
  await initialize(dataSource)
  return applyMigrations(sqlOf(dataSource), options)
}
