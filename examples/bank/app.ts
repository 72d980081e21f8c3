import { createDataSource } from 'reprise-mq'
import { schema } from './schema.js'

export { handlers } from './handlers.js'

export const dataSource = createDataSource({ ...schema, migrationsRun: true })
