import { EntitySchema, type MigrationInterface, type QueryRunner } from 'typeorm'

export const Account = new EntitySchema<{ id: string; owner: number; cents: number }>({
  name: 'Account',
  tableName: 'accounts',
  columns: {
    id: { type: 'text', primary: true },
    // pg returns a bigint as text. The table keeps both within the range that a number holds exactly.
    owner: { type: 'bigint', transformer: { from: Number, to: (value) => value } },
    cents: { type: 'bigint', transformer: { from: Number, to: (value) => value } },
  },
})

class CreateBank1798761700000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE accounts (
        id text PRIMARY KEY,
        owner bigint NOT NULL,
        cents bigint NOT NULL CHECK (cents BETWEEN 0 AND ${Number.MAX_SAFE_INTEGER})
      );
      CREATE TABLE audit_log (id bigserial PRIMARY KEY, request text NOT NULL, entry text NOT NULL)`)
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE accounts, audit_log')
  }
}

/** The bank's own tables, as DataSource options. */
export const schema = { entities: [Account], migrations: [CreateBank1798761700000] }
