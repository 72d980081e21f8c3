import ms from 'ms'
import { faultOfDatabaseUrl } from './database-url.js'
import { describeError, SetupError } from './setup-error.js'

const text = (value: string): string => value

/** A parser of whole numbers in a range. */
export const whole =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (value: string): number => {
    if (/^\d+$/.test(value) && Number(value) >= least && Number(value) <= most) return Number(value)
    throw new Error(
      `"${value}" is not a whole number from ${least} ${most < Number.MAX_SAFE_INTEGER ? `to ${most}` : 'up'}`,
    )
  }

const oneOf =
  <const T extends string>(...choices: T[]) =>
  (value: string): T => {
    const choice = choices.find((each) => each === value)
    if (choice) return choice
    throw new Error(`"${value}" is not one of ${choices.join(', ')}`)
  }

/** Milliseconds in a text such as `90s` or `7d`. A bare number is refused, for its unit would be a guess. */
export function duration(value: string): number {
  const milliseconds = /[a-z]$/i.test(value) ? ms(value as ms.StringValue) : 0
  if (milliseconds > 0) return milliseconds
  throw new Error(`"${value}" is not a duration such as 90s, 12h or 7d`)
}

function databaseUrl(value: string): string {
  const fault = faultOfDatabaseUrl(value)
  if (fault) throw new Error(fault)
  return value
}

function timeZone(value: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: value }).resolvedOptions().timeZone
  } catch {
    throw new Error(`"${value}" is not a time zone such as UTC or Europe/Prague`)
  }
}

function list(value: string): [string, ...string[]] {
  const [first, ...others] = value.split(',').flatMap((item) => item.trim() || [])
  if (first === undefined) throw new Error(`"${value}" has no name in it`)
  return [first, ...others]
}

const level = oneOf('debug', 'info', 'warn', 'error', 'silent')

const define = <T, Default extends string | undefined = undefined>(
  env: string,
  help: string,
  parse: (value: string) => T,
  fallback?: Default,
) => ({ env, help, parse, fallback: fallback as Default })

/** Everything that the environment can set. Each has a flag of the same name: `timeZone` is `--time-zone`. */
export const settings = {
  amqpUrl: define('AMQP_URL', 'RabbitMQ, as amqp[s]://user:password@host; several nodes with commas', text),
  amqpLogin: define('REPRISE_AMQP_LOGIN', 'user that RabbitMQ knows us as, if not the one in the URL', text),
  amqpCaFile: define('REPRISE_AMQP_CA_FILE', 'PEM file of the authority to trust for amqps', text),
  databaseUrl: define('DATABASE_URL', 'PostgreSQL, as postgres://user:password@host/database', databaseUrl),
  poolSize: define('REPRISE_POOL_SIZE', 'database connections', whole(2, 1000), '10'),
  queue: define('REPRISE_QUEUE', 'request queue; a worker takes several with commas', list, 'reprise.requests'),
  queueType: define('REPRISE_QUEUE_TYPE', 'type of a new request queue', oneOf('quorum', 'classic'), 'quorum'),
  defaultUser: define('REPRISE_DEFAULT_USER', 'login for requests without a userId', text),
  replyTable: define('REPRISE_REPLY_TABLE', 'table of stored replies, in the schema reprise_data', text, 'replies'),
  maxBodyBytes: define('REPRISE_MAX_BODY_BYTES', 'largest request body', whole(1), '1048576'),
  maxDepth: define('REPRISE_MAX_DEPTH', 'deepest nesting in a request', whole(2, 500), '64'),
  maxHeldBytes: define('REPRISE_MAX_HELD_BYTES', 'most bytes of prefetched requests per queue', whole(1), '16777216'),
  retention: define('REPRISE_RETENTION', 'how long reply bodies and sent outbox messages are kept', duration, '7d'),
  horizon: define('REPRISE_HORIZON', 'how long request keys are kept; for ever if unset', duration),
  oneWayAttempts: define(
    'REPRISE_ONE_WAY_ATTEMPTS',
    'attempts before a request is parked; an hour of them if unset',
    whole(1),
  ),
  unavailableAfter: define('REPRISE_UNAVAILABLE_AFTER', 'wait for an absent database before a 503', duration, '30s'),
  freezeLimit: define('REPRISE_FREEZE_LIMIT', 'how long the process may be frozen before it ends', duration, '30s'),
  journal: define('REPRISE_JOURNAL', 'folder to which committed requests are appended', text),
  httpPort: define('REPRISE_HTTP_PORT', 'port of /healthz, /readyz and /metrics', whole(0, 65535)),
  httpHost: define('REPRISE_HTTP_HOST', 'address of /healthz, /readyz and /metrics', text, '127.0.0.1'),
  logLevel: define('REPRISE_LOG_LEVEL', 'debug, info, warn, error or silent', level, 'info'),
  timeZone: define('REPRISE_TIME_ZONE', 'zone of untildate and untiltime', timeZone, 'UTC'),
  datePattern: define('REPRISE_DATE_PATTERN', 'pattern of untildate', text, 'YYYY-MM-DD'),
  timePattern: define('REPRISE_TIME_PATTERN', 'pattern of untiltime', text, 'HH:MM:SS'),
  ticketsRemembered: define('REPRISE_TICKETS_REMEMBERED', 'spent tickets kept per user and scope', whole(1), '100'),
  ticketsOutstanding: define('REPRISE_TICKETS_OUTSTANDING', 'unspent tickets per user and scope', whole(1), '1000'),
}

export type SettingName = keyof typeof settings
type Value<Name extends SettingName> = ReturnType<(typeof settings)[Name]['parse']>
type Setting<Name extends SettingName> = (typeof settings)[Name]['fallback'] extends string
  ? Value<Name>
  : Value<Name> | undefined

/** The command-line flag of a setting. */
export const flagOf = (name: SettingName): string => `--${name.replace(/[A-Z]/g, (c) => `-${c.toLowerCase()}`)}`

/** A setting's value from the environment, or its default. @throws SetupError if it is malformed. */
export function setting<Name extends SettingName>(name: Name): Setting<Name> {
  if (!Object.hasOwn(settings, name)) throw new TypeError(`There is no setting "${name}"`)
  const { env, parse, fallback } = settings[name]
  const value = process.env[env]?.trim() || fallback
  try {
    return (value === undefined ? undefined : parse(value)) as Setting<Name>
  } catch (error) {
    throw new SetupError(`${env} (${flagOf(name)}) is wrong: ${describeError(error)}.`)
  }
}

/** The URL of one of the two servers, which has no default. */
export function requiredSetting(name: 'amqpUrl' | 'databaseUrl'): string {
  const value = setting(name)
  if (value) return value
  const { env, help } = settings[name]
  throw new SetupError(`Set ${env} (${flagOf(name)}): ${help}. To try Reprise on private servers, run "reprise dev".`)
}
