import { randomBytes } from 'node:crypto'
import pg from 'pg'
import { describeError, SetupError, withoutSecrets } from '../core/setup-error.js'

/** An empty database that is meant to be thrown away. */
export interface ScratchDatabase {
  url: string
  /** Removes it, cutting any connection that is still open. */
  drop(): Promise<void>
}

/** Creates a database with a random name on the server of `url`, whose role needs the right CREATEDB. */
export async function createScratchDatabase(url: string): Promise<ScratchDatabase> {
  const name = `reprise_scratch_${randomBytes(8).toString('hex')}`
  try {
    await execute(url, `CREATE DATABASE ${name} TEMPLATE template0`)
  } catch (error) {
    throw new SetupError(`Cannot create a scratch database on ${withoutSecrets(url)}: ${describeError(error)}.`)
  }
  return {
    // Not through URL, which refuses the form without a host that names a socket.
    url: url.replace(/^([^/]*\/\/[^/?]*)[^?]*/, `$1/${name}`),
    drop: () => execute(url, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`),
  }
}

async function execute(connectionString: string, statement: string): Promise<void> {
  const client = new pg.Client({ connectionString, connectionTimeoutMillis: 10_000 })
  // A lost connection also rejects the query, which is where it is reported.
  client.on('error', () => {})
  await client.connect()
  await client.query(statement).finally(() => client.end())
}
