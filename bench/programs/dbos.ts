// DBOS behind amqplib: a workflow of one transaction. The workflow id is the resend check, and its output the reply.
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { lockValues, TAKE_LOCK, taken } from './baseline-locks.js'
import { render, type Request, serveBaseline } from './baseline.js'

type Lock = (request: Request) => Promise<string>

// Described here, so that the benchmark type-checks where DBOS is not installed.
interface Sdk {
  setConfig(config: object): void
  launch(): Promise<void>
  shutdown(): Promise<void>
  registerWorkflow(workflow: Lock, options: { name: string }): Lock
  withNextWorkflowID(id: string, call: () => Promise<string>): Promise<string>
}
interface Source {
  client: { raw(text: string, values: string[]): Promise<{ rows: { renewed: boolean }[] }> }
  registerTransaction(transaction: Lock, options: { name: string }): Lock
}
interface SourceClass {
  new (name: string, config: object): Source
  initializeDBOSSchema(config: object): Promise<void>
}

const require = createRequire(resolve('bench/dbos/package.json'))
const { DBOS } = require('@dbos-inc/dbos-sdk') as { DBOS: Sdk }
const { KnexDataSource } = require('@dbos-inc/knex-datasource') as { KnexDataSource: SourceClass }

const knex = { client: 'pg', connection: process.env.DATABASE_URL, pool: { min: 1, max: 1 } }
await KnexDataSource.initializeDBOSSchema(knex)
const source = new KnexDataSource('locks', knex)
const statement = TAKE_LOCK.replace(/\$\d/g, '?')

const lock = source.registerTransaction(
  async ({ operation, input, login }) => {
    const { rows } = await source.client.raw(statement, lockValues(input, login))
    return render(operation, taken(input, rows[0]))
  },
  { name: 'lock' },
)
const workflow = DBOS.registerWorkflow((request) => lock(request), { name: 'generalLock' })

serveBaseline(async (pool) => {
  knex.pool = { min: pool, max: pool }
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: knex.connection,
    systemDatabasePoolSize: pool,
    runAdminServer: false,
  })
  await DBOS.launch()
  return {
    answer: async (request) => [
      await DBOS.withNextWorkflowID(`${request.login} ${request.id}`, () => workflow(request)),
      false,
    ],
    close: () => DBOS.shutdown(),
  }
})
