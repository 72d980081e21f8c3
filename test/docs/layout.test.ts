import { execFile } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { expect } from 'chai'

const sources = ['src', 'handlers']
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => join(root, path)))
  .filter((path) => path.endsWith('.ts'))
  .map((path) => ({ path, text: readFileSync(path, 'utf8') }))
const filesWith = (pattern) => sources.filter(({ text }) => pattern.test(text)).map(({ path }) => path)

describe('the layout of the source', () => {
  it("has each table's SQL in one place", () => {
    for (const [table, owner] of Object.entries({
      waiting: 'src/store/waiting/',
      parked: 'src/store/parked.ts',
      outbox: 'src/store/outbox.ts',
      paused: 'src/store/paused.ts',
      logins: 'src/store/logins.ts',
      rights: 'src/store/rights.ts',
      worker_samples: 'src/store/samples.ts',
      migrations: 'src/store/migrations.ts',
      locks: 'handlers/locks/',
      forced_unlocks: 'handlers/locks/',
      tickets: 'handlers/tickets/',
      ticket_slots: 'handlers/tickets/',
    })) {
      const users = filesWith(new RegExp(`(FROM|INTO|UPDATE|JOIN|TABLE) reprise_data\\.${table}\\b`))
      expect(users, table).to.not.be.empty
      const strangers = users.filter((path) => !path.startsWith(owner))
      // The list of locks names their holders, and a handler may import nothing of the store.
      expect(strangers, table).to.eql(table === 'logins' ? ['handlers/locks/admin.ts'] : [])
    }
  })

  it('casts its way into amqplib, pg and TypeORM only in their own folders', () => {
    const casting = filesWith(/from '(amqplib|pg|typeorm)['/][^]*\bas unknown as\b/)
    expect([...new Set(casting.map((path) => dirname(path)))]).to.have.members(['src/amqp', 'src/postgres'])
  })

  it('is held to its import rules by the linter, for types too', async () => {
    const wrong = {
      'src/core/a.ts': '../codecs/b.js',
      'src/postgres/a.ts': '../store/b.js',
      'src/store/waiting/a.ts': '../../chain/b.js',
      'src/chain/a.ts': '../engine/b.js',
      'src/engine/a.ts': '../amqp/b.js',
      'src/worker/a.ts': '../admin/b.js',
      'src/client/a.ts': '../postgres/b.js',
      'src/console/a.ts': '../worker/b.js',
      'handlers/locks/a.ts': '../../src/core/b.js',
      'entities/a.ts': '../src/index.js',
    }
    const right = { 'src/worker/b.ts': '../engine/b.js', 'handlers/b.ts': '../src/index.js' }
    const folder = mkdtempSync(join(tmpdir(), 'reprise-layout-'))
    copyFileSync('.oxlintrc.json', join(folder, '.oxlintrc.json'))
    for (const [path, target] of Object.entries({ ...wrong, ...right })) {
      mkdirSync(dirname(join(folder, path)), { recursive: true })
      writeFileSync(join(folder, path), `import type { B } from '${target}'\nexport type A = B\n`)
    }
    const report = await new Promise<string>((done) =>
      execFile(resolve('node_modules/.bin/oxlint'), ['--format=json'], { cwd: folder }, (_, stdout) => done(stdout)),
    )
    rmSync(folder, { recursive: true })
    const refused = JSON.parse(report).diagnostics.filter(({ code }) => code.includes('no-restricted-imports'))
    expect(refused.map(({ filename }) => filename)).to.have.members(Object.keys(wrong))
  })
})
