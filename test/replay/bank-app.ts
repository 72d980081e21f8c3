import { createDataSource } from '../../src/index.js'
import { handlers } from './bank.js'

export default { dataSource: createDataSource(), handlers }
