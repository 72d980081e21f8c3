import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  closeSync,
  existsSync,
  lchownSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { SetupError } from '../core/setup-error.js'
import { postgresAccount } from './account.js'
import { atDeath } from './at-death.js'
import { Daemon, type DaemonSpec } from './daemon.js'
import { locate } from './locate.js'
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
  const { bin } = await locate(postgresPrograms, { dir, log })
  const program = (name: string): string => join(bin, name)
  const account = postgresAccount()
  const options = { ...account, cwd: '/', env: { PATH: process.env.PATH, LC_ALL: 'C' } }
  const put = (path: string, content: string): void => {
    rmSync(path, { force: true })
    writeFileSync(path, content, { mode: 0o600, flag: 'wx' })
    if (account) lchownSync(path, account.uid, account.gid)
  }

  return launch(dir, async (home, defer) => {
    const password = home.secret('password')
    const port = await home.port('port')
    const cluster = home.path('cluster')
    mkdirSync(cluster, { recursive: true, mode: 0o700 })
    if (account && statSync(cluster).uid !== account.uid) {
      execFileSync('chown', ['-R', `${account.uid}:${account.gid}`, cluster])
    }
    // Root's folders are closed to the server's account, so it enters its own through an inherited descriptor.
    const inherit = openSync(cluster, 'r')
    defer(() => closeSync(inherit))
    const entrance = account ? '/proc/self/fd/3' : cluster

    const data = join(cluster, 'data')
    if (!existsSync(data)) {
      // Made under another name, so that an interrupted first start leaves no half-made data behind.
      rmSync(`${data}.new`, { recursive: true, force: true })
      put(join(cluster, 'password'), password)
      const args = [`--pgdata=${entrance}/data.new`, `--pwfile=${entrance}/password`]
      if (home.temporary) args.push('--no-sync')
      await initdb({ command: program('initdb'), args, options, inherit })
      renameSync(`${data}.new`, data)
    }
    for (const [name, content] of Object.entries(files)) put(join(data, name), content)

    const settings = {
      port,
      listen_addresses: LOOPBACK,
      unix_socket_directories: '',
      max_connections: 400,
      // A client that stalls while it logs in holds up every DROP DATABASE for this long.
      authentication_timeout: '15s',
      ...config,
    }
    const daemon = new Daemon({
      name: 'PostgreSQL',
      command: program('postgres'),
      args: ['-D', `${entrance}/data`, ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)],
      options,
      inherit,
      logFile: home.path('server.log'),
      pidFile: home.pidFile,
      ready: /ready to accept connections/,
      busy: /pre-existing shared memory block|lock file "postmaster.pid" already exists/,
      stopSignal: 'SIGINT',
      abortSignal: 'QUIT',
    })
    return [daemon, { url: `postgres://${USER}:${password}@${LOOPBACK}:${port}/postgres`, port, program }]
  })
}

async function initdb(spec: Pick<DaemonSpec, 'command' | 'args' | 'options' | 'inherit'>): Promise<void> {
  const args = [`--username=${USER}`, '--auth=scram-sha-256', '--encoding=UTF8', '--no-locale', ...spec.args]
  const child = spawn(spec.command, args, {
    ...spec.options,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', spec.inherit],
  })
  await once(child, 'spawn')
  const cancel = atDeath('kill -s QUIT -- "-$1"', String(child.pid))
  const [complaint] = await Promise.all([text(child.stderr!), once(child, 'exit')]).finally(cancel)
  if (child.exitCode !== 0) throw new SetupError(`PostgreSQL could not create its data folder:\n${complaint.trim()}`)
}
