// For TypeORM's own CLI: npx tsx node_modules/typeorm/cli.js -d ormconfig.ts migration:show
import { createDataSource } from './src/postgres/data-source.js'
import { findDevServers } from './src/local/dev-state.js'
import { setting } from './src/core/settings.js'
import { entities, migrations } from './src/store/schema.js'

export default createDataSource({
  url: setting('databaseUrl') ?? findDevServers()?.databaseUrl,
  entities: entities(),
  migrations: migrations(),
  // Not TypeORM's default, "migrations", which may be the ledger of an app in the same database.
  migrationsTableName: 'reprise_migrations',
})
