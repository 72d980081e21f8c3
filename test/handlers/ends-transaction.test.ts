import { expect } from 'chai'
import * as fc from 'fast-check'
import pg from 'pg'
import { effectOf } from '../../src/postgres/sql-effects.js'
import { servers } from '../support/servers.js'

const endsTransaction = (text) => effectOf(text) === 'ends'

const noise = fc.string({
  unit: fc.constantFrom(';', ';commit', ' ', "'", '"', '\\', '--', '/*', '*/', '$$', '$a$', '\n', 'e', 'é'),
  maxLength: 6,
})
const literal = fc.oneof(
  noise.map((text) => `'${text.replaceAll("'", "''")}'`),
  noise.map((text) => `E'${text.replace(/['\\]/g, '\\$&')}'`),
  noise.map((text) => `e''\n'${text.replace(/['\\]/g, '\\$&')}'`),
  noise.map((text) => `$€$${text}$€$`),
  noise.map((text) => `name'${text.replaceAll("'", "''")}'`),
  noise.map((text) => `1 AS "x${text.replaceAll('"', '""')}"`),
  fc.constantFrom('1 AS €$a$', '1 AS commit', 'CASE WHEN true THEN 1 END'),
)
const gap = fc.oneof(
  fc.constantFrom(' ', '\r\n', '\t'),
  noise.map((text) => `--${text.replaceAll('\n', '')}\n`),
  noise.map((text) => `/* /* ; */ ${text.replaceAll('*', '')} */`),
)
const ENDING = ['COMMIT', 'end work', 'Abort', 'ROLLBACK', 'rollback transaction', 'COMMIT AND CHAIN']
const HARMLESS = ['ROLLBACK TO s', 'rollback work to savepoint "s"', 'SAVEPOINT commit', 'BEGIN', '']
const statement = fc.oneof(
  { weight: 3, arbitrary: literal.map((value) => ['SELECT', value]) },
  { weight: 1, arbitrary: fc.constantFrom(...ENDING, ...HARMLESS).map((text) => text.split(' ')) },
)
const script = fc
  .array(fc.tuple(statement, gap), { minLength: 1, maxLength: 4 })
  .map((all) => all.map(([words, space]) => space + words.join(space)).join(';'))

describe('endsTransaction', () => {
  it('agrees with PostgreSQL', async () => {
    const client = new pg.Client(servers().databaseUrl)
    await client.connect()
    const transaction = async () => (await client.query('SELECT txid_current()::text AS id')).rows[0].id
    const verdicts = new Set()
    const property = fc.asyncProperty(script, async (text) => {
      await client.query('ROLLBACK; BEGIN; SET LOCAL synchronous_commit = off; SAVEPOINT s')
      const before = await transaction()
      // Once the transaction has ended, its savepoint is unknown. Any other error is a fault of this test.
      const lost = await client.query(text).then(
        () => false,
        (error) => ['25P01', '3B001'].includes(error.code) || Promise.reject(error),
      )
      const ended = lost || before !== (await transaction())
      verdicts.add(ended)
      expect(endsTransaction(text)).to.equal(ended)
    })
    await fc.assert(property, { seed: 3, numRuns: 500 }).finally(() => client.end())
    expect(verdicts.size).to.equal(2)
  })

  it('tells a prepared transaction from a prepared statement', () => {
    expect(endsTransaction(`PREPARE TRANSACTION 'a'`)).to.equal(true)
    expect(endsTransaction('PREPARE a AS SELECT 1')).to.equal(false)
  })

  it('gets through megabytes of unclosed quoting', () => {
    for (const unit of ['/*', '$a ', "e'\\", '$', `e''${' '.repeat(1000)}`]) {
      expect(endsTransaction(`SELECT 'end' ${unit.repeat(1e6 / unit.length)}`)).to.equal(false)
    }
  })
})
