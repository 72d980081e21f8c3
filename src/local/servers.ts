import { join } from 'node:path'
import { setting } from '../settings.js'
import type { ServerUrls } from './dev-state.js'
import { locate } from './install.js'
import { type Postgres, startPostgres } from './postgres.js'
import { postgresPrograms, rabbitPrograms } from './programs.js'
import { type Rabbit, type RabbitOptions, startRabbit } from './rabbit.js'

export type ServersOptions = Pick<RabbitOptions, 'dir' | 'log' | 'impersonate' | 'logins'>

/** A database to work on. */
export interface Database {
  databaseUrl: string
  /** Present if the server is a private one. */
  postgres?: Postgres
  /** Stops what was started, and removes its data unless `dir` was given. */
  stop(): Promise<void>
}

/** A database and a broker to work on. */
export interface Servers extends Database, ServerUrls {
  /** Present if the broker is a private one. */
  rabbit?: Rabbit
}

/** The server that DATABASE_URL names, or else a private PostgreSQL. */
export async function startDatabase({ dir, log }: Pick<ServersOptions, 'dir' | 'log'> = {}): Promise<Database> {
  const databaseUrl = setting('databaseUrl')
  if (databaseUrl) return { databaseUrl, stop: async () => {} }
  const postgres = await startPostgres({ dir: dir && join(dir, 'postgres'), log })
  return { databaseUrl: postgres.url, postgres, stop: () => postgres.close() }
}

async function startBroker({ dir, ...options }: ServersOptions): Promise<Pick<Servers, 'amqpUrl' | 'rabbit' | 'stop'>> {
  const amqpUrl = setting('amqpUrl')
  if (amqpUrl) return { amqpUrl, stop: async () => {} }
  const rabbit = await startRabbit({ ...options, dir: dir && join(dir, 'rabbitmq') })
  return { amqpUrl: rabbit.url, rabbit, stop: () => rabbit.close() }
}

/** The servers that AMQP_URL and DATABASE_URL name, and a private one for each that is not named. */
export async function startServers(options: ServersOptions = {}): Promise<Servers> {
  // Installing comes first and in turn: package managers take locks and ask questions.
  if (!setting('databaseUrl')) await locate(postgresPrograms, options.log)
  if (!setting('amqpUrl')) await locate(rabbitPrograms, options.log)

  const starting = [startDatabase(options), startBroker(options)] as const
  const stop = async (): Promise<void> => {
    const started = (await Promise.allSettled(starting)).filter((outcome) => outcome.status === 'fulfilled')
    await Promise.all(started.map(({ value }) => value.stop()))
  }
  try {
    const [database, broker] = await Promise.all(starting)
    return { ...database, ...broker, stop }
  } catch (error) {
    await stop()
    throw error
  }
}
