import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  closeSync,
  existsSync,
  lchownSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { SetupError } from '../setup-error.js'
import { postgresAccount } from './account.js'
import { Daemon, type DaemonSpec } from './daemon.js'
import { locate } from './install.js'
import { launch, type PrivateServer, type PrivateServerOptions } from './private-server.js'
import { postgresPrograms } from './programs.js'
import { LOOPBACK } from './server-home.js'

const USER = 'reprise'

/** A private PostgreSQL. Its URL is a superuser's. */
export interface Postgres extends PrivateServer {
  /** The path of one of its programs, such as `psql` or `pg_dump`. */
  program(name: string): string
}

export interface PostgresOptions extends PrivateServerOptions {
  /** Files to put in the data folder, by name, for `config` to refer to: `{ 'server.key': pem }`. */
  files?: Record<string, string>
}

/** Starts a private PostgreSQL on loopback, with its default, durable settings. Installs it first if need be. */
export async function startPostgres({ dir, log, config, files = {} }: PostgresOptions = {}): Promise<Postgres> {
  const bin = await locate(postgresPrograms, log)
  const program = (name: string): string => join(bin, name)
  const account = postgresAccount()

  return launch(dir, async (home, defer) => {
    const password = home.secret('password')
    const port = await home.port('port')
    const cluster = home.path('cluster')
    const data = join(cluster, 'data')
    mkdirSync(cluster, { recursive: true, mode: 0o700 })
    const inherit = openSync(cluster, 'r')
    defer(() => closeSync(inherit))
    // Root's folders are closed to the server's account, so it enters its own through an inherited descriptor.
    const reachable = account && process.platform === 'linux' ? '/proc/self/fd/3' : cluster
    const options = { ...account, cwd: '/', env: { PATH: process.env.PATH, LC_ALL: 'C' } }
    const handOver = (path: string): void => account && lchownSync(path, account.uid, account.gid)
    const put = (path: string, content: string): void => {
      rmSync(path, { force: true })
      writeFileSync(path, content, { mode: 0o600, flag: 'wx' })
      handOver(path)
    }

    if (account && statSync(cluster).uid !== account.uid) {
      for (const name of ['.', ...readdirSync(cluster, { recursive: true, encoding: 'utf8' })])
        handOver(join(cluster, name))
    }
    if (!existsSync(data)) {
      // Made under another name, so that an interrupted first start leaves no half-made data behind.
      rmSync(`${data}.new`, { recursive: true, force: true })
      put(join(cluster, 'password'), password)
      const args = [
        `--pgdata=${reachable}/data.new`,
        `--pwfile=${reachable}/password`,
        ...(home.temporary ? ['--no-sync'] : []),
      ]
      await initdb({ command: program('initdb'), args, options, inherit })
      renameSync(`${data}.new`, data)
    }
    for (const [name, content] of Object.entries(files)) put(join(data, name), content)

    const settings = { port, listen_addresses: LOOPBACK, unix_socket_directories: '', max_connections: 400, ...config }
    const daemon = new Daemon({
      name: 'PostgreSQL',
      command: program('postgres'),
      args: ['-D', `${reachable}/data`, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)],
      options,
      inherit,
      logFile: home.path('server.log'),
      ready: /ready to accept connections/,
      stopSignal: 'SIGINT',
      abortSignal: 'QUIT',
    })
    return [daemon, { url: `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres`, port, program }]
  })
}

async function initdb({
  command,
  args,
  options,
  inherit,
}: Pick<DaemonSpec, 'command' | 'args' | 'options' | 'inherit'>): Promise<void> {
  const fixed = [`--username=${USER}`, '--auth=scram-sha-256', '--encoding=UTF8', '--no-locale']
  const child = spawn(command, [...fixed, ...args], { ...options, stdio: ['ignore', 'ignore', 'pipe', inherit] })
  const [complaint] = await Promise.all([text(child.stderr!), once(child, 'exit')])
  if (child.exitCode !== 0) throw new SetupError(`PostgreSQL could not create its data folder:\n${complaint.trim()}`)
}
