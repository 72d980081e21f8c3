import { join } from 'node:path'
import { setting } from '../core/settings.js'
import type { ServerUrls } from './dev-state.js'
import { locate } from './locate.js'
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

const within = (name: string, options: ServersOptions): ServersOptions => ({
  ...options,
  dir: options.dir && join(options.dir, name),
})

/** The server that DATABASE_URL names, or else a private PostgreSQL. */
export async function startDatabase(options: Pick<ServersOptions, 'dir' | 'log'> = {}): Promise<Database> {
  const databaseUrl = setting('databaseUrl')
  if (databaseUrl) return { databaseUrl, stop: async () => {} }
  const postgres = await startPostgres(within('postgres', options))
  return { databaseUrl: postgres.url, postgres, stop: () => postgres.close() }
}

async function startBroker(options: ServersOptions): Promise<Pick<Servers, 'amqpUrl' | 'rabbit' | 'stop'>> {
  const amqpUrl = setting('amqpUrl')
  if (amqpUrl) return { amqpUrl, stop: async () => {} }
  const rabbit = await startRabbit(within('rabbitmq', options))
  return { amqpUrl: rabbit.url, rabbit, stop: () => rabbit.close() }
}

/** Installs what `startServers` lacks, in turn: package managers take locks and ask questions. */
export async function installServers(options: ServersOptions = {}): Promise<void> {
  if (!setting('databaseUrl')) await locate(postgresPrograms, within('postgres', options))
  if (!setting('amqpUrl')) await locate(rabbitPrograms, within('rabbitmq', options))
}

/** The servers that AMQP_URL and DATABASE_URL name, and a private one for each that is not named. */
export async function startServers(options: ServersOptions = {}): Promise<Servers> {
  await installServers(options)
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
