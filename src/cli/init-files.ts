/** What `reprise init` reads of a package.json. */
export type Manifest = Partial<Record<'dependencies' | 'devDependencies', Record<string, string>>>

/** The new app's code. It works as ES modules and as CommonJS, for the folder may already be a project. */
export const APP_FILES = {
  'schema.ts': `import { EntitySchema, type QueryRunner } from 'typeorm'

// Classes with decorators work too. Give each column its type, as in @Column('text'), for tsx infers none.
export const Account = new EntitySchema<{ id: string; cents: number }>({
  name: 'Account',
  tableName: 'accounts',
  columns: {
    id: { type: 'text', primary: true },
    cents: { type: 'integer', default: 0 },
  },
})

class CreateAccounts1798761700000 {
  up = (runner: QueryRunner) => runner.query('CREATE TABLE accounts (id text PRIMARY KEY, cents int NOT NULL DEFAULT 0)')
  down = (runner: QueryRunner) => runner.query('DROP TABLE accounts')
}

// A new migration runs once, however many workers start together.
export const schema = { entities: [Account], migrations: [CreateAccounts1798761700000], migrationsRun: true }
`,

  'handlers.ts': `import { handler, Refusal } from 'reprise-mq'
import { MoreThanOrEqual } from 'typeorm'
import { z } from 'zod'
import { Account } from './schema.js'

const input = z.strictObject({ account: z.string(), cents: z.int32().positive() })

// Return to commit. However often a request is resent, it commits once.
const deposit = handler({
  input,
  async run({ account, cents }, { db }) {
    await db.createQueryBuilder().insert().into(Account).values({ id: account }).orIgnore().execute()
    await db.increment(Account, { id: account }, 'cents', cents)
    return { balance: (await db.findOneByOrFail(Account, { id: account })).cents }
  },
})

// Throw a Refusal to say no: the writes are undone, and the answer is final.
const withdraw = handler({
  input,
  async run({ account, cents }, { db }) {
    const { affected } = await db.decrement(Account, { id: account, cents: MoreThanOrEqual(cents) }, 'cents', cents)
    if (!affected) throw new Refusal('insufficient-funds', \`\${account} does not have \${cents} cents\`)
    return { withdrawn: cents }
  },
})

export const handlers = { deposit, withdraw }
`,

  'app.ts': `import { createDataSource } from 'reprise-mq'
import { schema } from './schema.js'

export { handlers } from './handlers.js'

export const dataSource = createDataSource(schema)
`,

  'handlers.test.ts': `import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { type TestApp, testApp } from 'reprise-mq/testing'
import { handlers } from './handlers.js'
import { schema } from './schema.js'

let app: TestApp<typeof handlers>
before(async () => {
  app = await testApp({ handlers, dataSource: schema })
})
after(() => app.close())

test('a resent deposit counts once', async () => {
  const first = await app.request('deposit', { account: 'a', cents: 500 })
  assert.equal((await app.resend(first)).replayed, true)
  assert.deepEqual(await app.call('deposit', { account: 'a', cents: 1 }), { balance: 501 })
})

test('an account cannot be overdrawn', async () => {
  await app.call('deposit', { account: 'b', cents: 100 })
  await assert.rejects(app.call('withdraw', { account: 'b', cents: 101 }), { code: 'insufficient-funds' })
  assert.deepEqual(await app.call('withdraw', { account: 'b', cents: 100 }), { withdrawn: 100 })
})
`,
}

const asFile = (value: object): string => `${JSON.stringify(value, null, 2)}\n`

/** What makes the folder a project, with the library versions that Reprise is tested with. */
export function projectFiles(own: Manifest, source: string): Record<string, string> {
  const tested = { ...own.devDependencies, ...own.dependencies }
  const versionsOf = (...names: string[]): object => Object.fromEntries(names.map((name) => [name, tested[name]]))
  return {
    'package.json': asFile({
      private: true,
      type: 'module',
      scripts: {
        dev: 'reprise dev --app app.ts',
        start: 'reprise worker --app app.ts',
        test: 'tsc && tsx --test handlers.test.ts',
      },
      dependencies: { 'reprise-mq': source, ...versionsOf('pg', 'typeorm', 'zod') },
      devDependencies: versionsOf('@types/node', 'tsx', 'typescript'),
    }),
    'tsconfig.json': asFile({
      compilerOptions: {
        target: 'es2025',
        module: 'nodenext',
        types: ['node'],
        strict: true,
        skipLibCheck: true,
        noEmit: true,
        experimentalDecorators: true,
        useDefineForClassFields: false,
      },
    }),
    '.gitignore': 'node_modules/\n',
  }
}
