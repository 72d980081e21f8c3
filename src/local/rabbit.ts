import { execFile } from 'node:child_process'
import { createHash, randomBytes } from 'node:crypto'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { Daemon } from './daemon.js'
import { locate } from './locate.js'
import { type Defer, launch, type PrivateServer, type PrivateServerOptions } from './private-server.js'
import { rabbitPrograms } from './programs.js'
import { LOOPBACK, type ServerHome } from './server-home.js'

const USER = 'reprise'

/** What the nodes of one cluster have in common. */
interface Cluster {
  cookie: string
  password: string
  epmdPort: number
}

/** A private RabbitMQ node. */
export interface Rabbit extends PrivateServer {
  /** Its Erlang node name. */
  readonly node: string
  readonly cluster: Cluster
  /** Runs `rabbitmqctl` on this node and returns what it printed. */
  ctl(...args: string[]): Promise<string>
  /** The same for another of its tools, such as `rabbitmq-queues`. */
  tool(name: string, ...args: string[]): Promise<string>
}

export interface RabbitOptions extends PrivateServerOptions {
  /** Lets the URL's login send requests with any `userId`. */
  impersonate?: boolean
  /** More logins, with the URL's password. None of them can impersonate. */
  logins?: readonly string[]
  /** Joins the cluster of this node, which must be closed last. A node restarts only while a majority runs. */
  join?: Rabbit
}

/** Starts a private RabbitMQ node that listens on loopback alone. Installs it first if need be. */
export async function startRabbit(options: RabbitOptions = {}): Promise<Rabbit> {
  const { sbin, erlang } = await locate(rabbitPrograms, options)

  const rabbit: Rabbit = await launch(options.dir, async (home, defer) => {
    const cluster = options.join?.cluster ?? (await foundCluster(home, erlang, defer))
    const node = `reprise-${home.secret('node').slice(0, 8)}@localhost`
    const port = await home.port('port')
    const config = {
      'listeners.tcp.default': `${LOOPBACK}:${port}`,
      'distribution.listener.interface': LOOPBACK,
      load_definitions: 'definitions.json',
      ...options.config,
    }
    const lines = Object.entries(config).map(([name, value]) => `${name} = ${value}\n`)
    home.write('definitions.json', JSON.stringify(definitions(cluster.password, options)))
    home.write('.erlang.cookie', cluster.cookie)
    // Nothing else is inherited, and every file is named, so that a system-wide RabbitMQ's settings stay out.
    const env = {
      PATH: [erlang, process.env.PATH].join(delimiter),
      HOME: home.dir,
      LANG: 'C.UTF-8',
      ERL_EPMD_PORT: String(cluster.epmdPort),
      ERL_EPMD_ADDRESS: LOOPBACK,
      ERL_AFLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
      ERL_CRASH_DUMP_SECONDS: '0',
      RABBITMQ_NODENAME: node,
      RABBITMQ_DIST_PORT: String(await home.port('distribution-port')),
      RABBITMQ_CONFIG_FILE: home.write('rabbitmq.conf', lines.join('')),
      RABBITMQ_CONF_ENV_FILE: home.path('rabbitmq-env.conf'),
      RABBITMQ_ADVANCED_CONFIG_FILE: home.path('advanced.config'),
      RABBITMQ_CONFIG_FILES: home.path('conf.d'),
      RABBITMQ_ENABLED_PLUGINS_FILE: home.write('enabled_plugins', '[].\n'),
      RABBITMQ_MNESIA_BASE: home.path('data'),
      RABBITMQ_LOG_BASE: home.dir,
      RABBITMQ_LOGS: '-',
      // Makes the start script become the Erlang process rather than its parent, so that signals reach it.
      RABBITMQ_ALLOW_INPUT: 'true',
    }
    const daemon = new Daemon({
      name: 'RabbitMQ',
      command: join(sbin, 'rabbitmq-server'),
      args: ['-noinput'],
      options: { env, cwd: home.dir },
      logFile: home.path('server.log'),
      pidFile: home.pidFile,
      ready: /Server startup complete/,
      stopSignal: 'SIGTERM',
      // A quorum queue that is killed just after its creation can come back without a leader, for good.
      abortSignal: home.temporary ? 'KILL' : 'TERM',
    })
    const tool = async (name: string, ...args: string[]): Promise<string> =>
      (await promisify(execFile)(join(sbin, name), args, { env, cwd: home.dir })).stdout
    const ctl = (...args: string[]): Promise<string> => tool('rabbitmqctl', ...args)
    return [daemon, { url: `amqp://${USER}:${cluster.password}@${LOOPBACK}:${port}`, port, node, cluster, ctl, tool }]
  })

  try {
    const steps = options.join ? [['stop_app'], ['join_cluster', options.join.node], ['start_app']] : []
    for (const step of steps) await rabbit.ctl(...step)
    return rabbit
  } catch (error) {
    await rabbit.close()
    throw error
  }
}

/** Erlang would otherwise start a port mapper of its own, as a daemon that nobody stops. */
async function foundCluster(home: ServerHome, erlang: string, defer: Defer): Promise<Cluster> {
  const epmdPort = await home.port('epmd-port')
  const epmd = new Daemon({
    name: "Erlang's port mapper",
    command: join(erlang, 'epmd'),
    args: ['-d', '-address', LOOPBACK, '-port', String(epmdPort)],
    options: { env: {}, cwd: home.dir },
    logFile: home.path('epmd.log'),
    ready: /epmd running/,
    stopSignal: 'SIGKILL',
    abortSignal: 'KILL',
  })
  defer(() => epmd.stop())
  await epmd.start()
  return { epmdPort, cookie: home.secret('.erlang.cookie'), password: home.secret('password') }
}

/** A node that boots with definitions creates no `guest` login. */
function definitions(password: string, { impersonate, logins = [] }: RabbitOptions): object {
  const salt = randomBytes(4)
  const hash = Buffer.concat([salt, createHash('sha256').update(salt).update(password).digest()]).toString('base64')
  const names = [USER, ...logins]
  return {
    vhosts: [{ name: '/' }],
    users: names.map((name) => ({
      name,
      password_hash: hash,
      hashing_algorithm: 'rabbit_password_hashing_sha256',
      tags: impersonate && name === USER ? ['impersonator'] : [],
    })),
    permissions: names.map((user) => ({ user, vhost: '/', configure: '.*', write: '.*', read: '.*' })),
  }
}
