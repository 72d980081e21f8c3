import { cpus, release, totalmem, type as system } from 'node:os'
import { readFileSync, existsSync } from 'node:fs'
import { type ChannelModel, connect } from 'amqplib'
import pg from 'pg'
import { type Servers, startServers } from '../src/local/servers.js'
import { inCheckout } from './paths.js'

/** What all scenarios of a run share. */
export interface Stage {
  servers: Servers
  /** The driver's connection. */
  broker: ChannelModel
  /** Multiplies every size and duration. */
  scale: number
  /** Hardware and versions, by name. */
  setting: Record<string, string>
  close(): Promise<void>
}

function versionOf(folder: string): string | undefined {
  const file = inCheckout(folder, 'package.json')
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as { version: string }).version : undefined
}

async function describeSetting(servers: Servers, broker: ChannelModel): Promise<Record<string, string>> {
  const client = new pg.Client(servers.databaseUrl)
  await client.connect()
  const show = async (name: string): Promise<string> => (await client.query(`SHOW ${name}`)).rows[0][name]
  const where = (server: unknown): string => (server ? 'private, on this machine' : 'named by its URL')
  const libraries = ['amqplib', 'pg', 'typeorm', 'fast-xml-parser']
  const setting = {
    Hardware: `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
    System: `${system()} ${release()}, Node ${process.versions.node}`,
    RabbitMQ: `${broker.connection.serverProperties.version}, ${where(servers.rabbit)}`,
    PostgreSQL:
      `${await show('server_version')}, ${where(servers.postgres)}, shared_buffers ${await show('shared_buffers')}, ` +
      `fsync ${await show('fsync')}, synchronous_commit ${await show('synchronous_commit')}`,
    Reprise: versionOf('.')!,
    Libraries: libraries.map((name) => `${name} ${versionOf(`node_modules/${name}`)}`).join(', '),
    DBOS: versionOf('bench/dbos/node_modules/@dbos-inc/dbos-sdk') ?? 'not installed',
  }
  await client.end()
  return setting
}

/** Starts private servers, unless AMQP_URL and DATABASE_URL name others. */
export async function openStage(scale: number): Promise<Stage> {
  const servers = await startServers()
  const broker = await connect(servers.amqpUrl, { noDelay: true })
  return {
    servers,
    broker,
    scale,
    setting: await describeSetting(servers, broker),
    close: () => broker.close().finally(() => servers.stop()),
  }
}
