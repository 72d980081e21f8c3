import { randomUUID } from 'node:crypto'
import { type Channel, connect } from 'amqplib'
import pg from 'pg'
import { schema } from '../../examples/bank/schema.js'
import { createDataSource, migrate } from '../../src/index.js'
import { type Postgres, startPostgres } from '../../src/local/postgres.js'
import { type Rabbit, startRabbit } from '../../src/local/rabbit.js'
import { createScratchDatabase } from '../../src/local/scratch-database.js'
import { queueOptions } from '../../src/amqp/declare.js'
import { LOGINS } from './callers.js'

/** Servers that may be harmed. They are always private ones, whatever AMQP_URL and DATABASE_URL say. */
export interface Victims {
  postgres: Postgres
  rabbit: Rabbit
  close(): Promise<unknown>
}

export async function startVictims(): Promise<Victims> {
  const postgres = await startPostgres()
  try {
    const rabbit = await startRabbit({ logins: LOGINS })
    return { postgres, rabbit, close: () => Promise.all([postgres.close(), rabbit.close()]) }
  } catch (error) {
    await postgres.close()
    throw error
  }
}

/** With this, the reply table takes no row, so the resend check never finds one. */
const FORGET_REPLIES = `
  CREATE FUNCTION forget() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
  CREATE TRIGGER forget BEFORE INSERT ON reprise_data.replies FOR EACH ROW EXECUTE FUNCTION forget()`

/** One run's database and queues. Each look at them has a new connection, since the servers come and go. */
export class Site {
  readonly queue = `soak.${randomUUID()}`
  readonly events = `${this.queue}.events`
  databaseUrl = ''

  constructor(readonly servers: Victims) {}

  async open(sabotage: boolean): Promise<void> {
    this.databaseUrl = (await createScratchDatabase(this.servers.postgres.url)).url
    const dataSource = createDataSource({ ...schema, url: this.databaseUrl, migrationsRun: true })
    await migrate(dataSource).finally(() => dataSource.destroy())
    await this.sql('CREATE TABLE public.marks (id text NOT NULL)')
    await this.sql(`
      INSERT INTO reprise_data.logins (login, user_id)
      SELECT login, 1000 + n FROM unnest('{${LOGINS.join()}}'::text[]) WITH ORDINALITY given (login, n);
      INSERT INTO reprise_data.rights (user_id, name) SELECT user_id, 'r_delegate' FROM reprise_data.logins`)
    if (sabotage) await this.sql(FORGET_REPLIES)
    await this.onChannel((channel) => channel.assertQueue(this.events, queueOptions('quorum')))
  }

  async sql(text: string): Promise<any[]> {
    const client = new pg.Client(this.databaseUrl)
    await client.connect()
    return (await client.query(text).finally(() => client.end())).rows
  }

  async onChannel<T>(work: (channel: Channel) => Promise<T>): Promise<T> {
    const connection = await connect(this.servers.rabbit.url, { noDelay: true })
    try {
      return await work((await connection.createChannel()).on('error', () => {}))
    } finally {
      await connection.close()
    }
  }

  /** How many different one-way requests have taken effect. */
  async oneWayDone(): Promise<number> {
    return (await this.sql(`SELECT count(DISTINCT id)::int FROM public.marks WHERE id LIKE 'w%'`))[0].count
  }
}
