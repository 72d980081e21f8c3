import { readFileSync } from 'node:fs'
import { unescape } from 'node:querystring'
import type { ConnectionOptions } from 'node:tls'
import { type ChannelModel, connect, credentials } from 'amqplib'
import { type Demands, isText } from '../core/check-options.js'
import { requiredSetting, setting } from '../core/settings.js'
import { describeError, SetupError, withoutSecrets } from '../core/setup-error.js'
import { unlessLate } from '../core/timeout.js'
import { explainWrongLogin, NAME_THE_LOGIN } from './login.js'
import { probePublish } from './probe.js'
import { coalesceWrites, hangUp } from './socket.js'

const CONNECT_TIMEOUT_MS = 5000
/** A broker with an alarm confirms nothing, and that must not keep us from starting. */
const LOGIN_CHECK_MS = 2000
const HEARTBEAT_SECONDS = '10'

/** Where the broker is. */
export interface BrokerOptions {
  /** One URL, or one per node of a cluster (a list, or with commas). Default: `AMQP_URL`. */
  amqpUrl?: string | readonly string[]
  /**
   * The user that RabbitMQ knows us as, where the URL does not say, as with an OAuth 2 token.
   * Default: `REPRISE_AMQP_LOGIN`, or the URL's user.
   */
  amqpLogin?: string
  /** For `amqps`: an authority to trust, or a client certificate. Default: the authority in `REPRISE_AMQP_CA_FILE`. */
  amqpTls?: ConnectionOptions
}

export const BROKER_OPTIONS: Demands<BrokerOptions> = {
  amqpUrl: [
    'a URL, or a list of them',
    (value) => typeof value === 'string' || (Array.isArray(value) && value.length > 0),
  ],
  amqpLogin: isText,
  amqpTls: ["Node's TLS options", (value) => typeof value === 'object'],
}

/** A broker's nodes, and the way to connect to any of them. */
export class Broker {
  /** The login, which the broker demands as the `userId` of whatever we publish. */
  readonly login: string
  readonly #nodes: URL[]
  readonly #tls: ConnectionOptions | undefined
  #next = 0
  /** Whether the login was named apart from the URL, and the broker has not yet been asked about it. */
  #unverified: boolean

  constructor({ amqpUrl = requiredSetting('amqpUrl'), amqpLogin = setting('amqpLogin'), amqpTls }: BrokerOptions) {
    const urls = typeof amqpUrl === 'string' ? amqpUrl.trim().split(/\s*,\s*(?=amqps?:)/) : amqpUrl
    this.#nodes = urls.map(parseNode)
    this.login = amqpLogin ?? loginOf(this.#nodes)
    if (!this.login) throw new SetupError(`The broker's URL has no user, as with an OAuth 2 token. ${NAME_THE_LOGIN}`)
    this.#unverified = amqpLogin !== undefined
    if (amqpTls && !this.encrypted) {
      throw new SetupError('amqpTls is given, but amqp:// does not use TLS. Use amqps://, or leave the option out.')
    }
    this.#tls = amqpTls ?? trustedAuthority()
  }

  /** Whether any node is reached over TLS. */
  get encrypted(): boolean {
    return this.#nodes.some(({ protocol }) => protocol === 'amqps:')
  }

  /** Connects to the first node that answers. @throws SetupError that says what to do. */
  async connect(name: string): Promise<ChannelModel> {
    if (this.#unverified) await this.#verifyLogin(name)
    return this.#open(name)
  }

  /** Prefers another node from now on. One that is cut off from its cluster takes connections, and is of no use. */
  moveOn(): void {
    this.#next++
  }

  /** On a connection of its own, because an alarm blocks one that has published. */
  async #verifyLogin(name: string): Promise<void> {
    const connection = await this.#open(name)
    const objection = await unlessLate(LOGIN_CHECK_MS, probePublish(connection, this.login))
    await hangUp(connection)
    const mismatch = objection && explainWrongLogin(objection.text)
    if (mismatch) throw new LoginRefused(mismatch)
    this.#unverified = false
  }

  async #open(name: string): Promise<ChannelModel> {
    const errors: SetupError[] = []
    const first = this.#next
    for (const offset of this.#nodes.keys()) {
      const index = (first + offset) % this.#nodes.length
      const node = this.#nodes[index]!
      try {
        const connection = await connect(node.href, {
          // amqplib would read the URL's escapes as Latin-1.
          credentials: credentials.plain(...userAndPassword(node)),
          ...this.#tls,
          noDelay: true,
          timeout: CONNECT_TIMEOUT_MS,
          clientProperties: { connection_name: name },
        })
        // Every error is followed by 'close', which carries it. Unheard, it would end the process.
        connection.on('error', () => {})
        coalesceWrites(connection)
        this.#next = index
        return connection
      } catch (error) {
        errors.push(explain(node.href, error))
      }
    }
    throw errors.find((error) => error instanceof LoginRefused) ?? errors[0]!
  }
}

/** The broker is there, and turns us away: trying again will not help. */
class LoginRefused extends SetupError {}

function parseNode(url: string): URL {
  const node = URL.parse(url)
  if (!node?.host || node.host.includes(',') || !/^amqps?:$/.test(node.protocol)) {
    throw new SetupError(
      'AMQP_URL must look like amqp://user:password@host:5672, with / ? # in a password %-encoded. ' +
        'For several nodes, give a whole URL for each.',
    )
  }
  const heartbeat = node.searchParams.get('heartbeat') ?? HEARTBEAT_SECONDS
  if (!/^\d+$/.test(heartbeat)) throw new SetupError('The heartbeat in AMQP_URL must be a whole number of seconds.')
  node.searchParams.set('heartbeat', heartbeat)
  return node
}

/** A URL with neither means RabbitMQ's default account. */
const userAndPassword = ({ username, password }: URL): [string, string] =>
  username || password ? [unescape(username), unescape(password)] : ['guest', 'guest']

function loginOf(nodes: readonly URL[]): string {
  const [login, ...others] = new Set(nodes.map((node) => userAndPassword(node)[0]))
  if (others.length === 0) return login!
  throw new SetupError('Every node in AMQP_URL must have the same login, for it is part of the key of a request.')
}

function trustedAuthority(): ConnectionOptions | undefined {
  const file = setting('amqpCaFile')
  try {
    return file ? { ca: readFileSync(file) } : undefined
  } catch (error) {
    throw new SetupError(`REPRISE_AMQP_CA_FILE cannot be read: ${describeError(error)}`)
  }
}

function explain(url: string, cause: unknown): SetupError {
  const where = `RabbitMQ at ${withoutSecrets(url)}`
  const reason = describeError(cause)
  if (/ACCESS.REFUSED/.test(reason)) {
    return new LoginRefused(`${where} refused the login. Check the user and password in AMQP_URL.`)
  }
  if (/NOT.ALLOWED|Expected ConnectionOpenOk/.test(reason)) {
    return new LoginRefused(
      `${where} refused the virtual host. Check that it exists and the user has permissions on it.`,
    )
  }
  const remedy = /certificate/i.test(reason)
    ? 'Name its authority in REPRISE_AMQP_CA_FILE, and use a host name that the certificate has.'
    : 'Check that it is running, and the host and port in AMQP_URL.'
  return new SetupError(`Cannot reach ${where} (${reason}). ${remedy}`, { cause })
}
