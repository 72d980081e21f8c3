import { readFileSync } from 'node:fs'
import type { ConnectionOptions } from 'node:tls'
import { type ChannelModel, connect } from 'amqplib'
import { requiredSetting, setting } from '../settings.js'
import { describeError, SetupError, withoutSecrets } from '../setup-error.js'
import { coalesceWrites } from './socket.js'

const CONNECT_TIMEOUT_MS = 5000
const HEARTBEAT_SECONDS = '10'

/** Where the broker is. */
export interface BrokerOptions {
  /** One URL, or one per node of a cluster (a list, or with commas). Default: `AMQP_URL`. */
  amqpUrl?: string | readonly string[]
  /** For `amqps`: an authority to trust, or a client certificate. Default: the authority in `REPRISE_AMQP_CA_FILE`. */
  amqpTls?: ConnectionOptions
}

/** A broker's nodes, and the way to connect to any of them. */
export class Broker {
  /** The login, which the broker demands as the `userId` of whatever we publish. */
  readonly login: string
  readonly #nodes: URL[]
  readonly #tls: ConnectionOptions | undefined
  #next = 0

  constructor({ amqpUrl = requiredSetting('amqpUrl'), amqpTls }: BrokerOptions) {
    const urls = typeof amqpUrl === 'string' ? amqpUrl.trim().split(/\s*,\s*(?=amqps?:)/) : amqpUrl
    this.#nodes = urls.map(parseNode)
    const [login, ...others] = new Set(this.#nodes.map((node) => decodeURIComponent(node.username) || 'guest'))
    if (login === undefined || others.length > 0) {
      throw new SetupError('Every node in AMQP_URL must have the same login, for it is part of the key of a request.')
    }
    this.login = login
    this.#tls = amqpTls ?? trustedAuthority()
  }

  /** Connects to the first node that answers. @throws SetupError that says what to do. */
  async connect(name: string): Promise<ChannelModel> {
    const errors: SetupError[] = []
    const first = this.#next
    for (const offset of this.#nodes.keys()) {
      const index = (first + offset) % this.#nodes.length
      const { href } = this.#nodes[index]!
      try {
        const connection = await connect(href, {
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
        errors.push(explain(href, error))
      }
    }
    throw errors.find((error) => error instanceof LoginRefused) ?? errors[0]!
  }

  /** Prefers another node from now on. One that is cut off from its cluster takes connections, and is of no use. */
  moveOn(): void {
    this.#next++
  }
}

/** The broker is there, and turns us away: trying again will not help. */
class LoginRefused extends SetupError {}

function parseNode(url: string): URL {
  const node = URL.parse(url)
  if (!node?.host || !/^amqps?:$/.test(node.protocol)) {
    throw new SetupError('AMQP_URL must look like amqp://user:password@host:5672, with / ? # in a password %-encoded.')
  }
  if (!node.searchParams.has('heartbeat')) node.searchParams.set('heartbeat', HEARTBEAT_SECONDS)
  return node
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
