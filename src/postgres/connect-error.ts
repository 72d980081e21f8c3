import { describeError, mayShowPassword, SetupError, withoutSecrets } from '../core/setup-error.js'
import { ENCODE_PASSWORD, faultOfDatabaseUrl } from '../core/database-url.js'

/** The SQLSTATE or system code of an error from pg. */
export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code

/** What to do about an error, if that is known. `source` is where the connection's settings came from. */
function remedyFor(error: unknown, source: string): string | undefined {
  const reason = describeError(error)
  const code = String(codeOf(error))
  if ((error as NodeJS.ErrnoException | undefined)?.syscall === 'open') return `Correct the file's path in ${source}.`
  if (/certificate/i.test(reason)) return `Add sslrootcert=FILE to ${source}, with a host that the certificate has.`
  if (/does not support SSL/.test(reason)) return `Turn TLS on in PostgreSQL, or off in ${source}.`
  if (/pg_hba/.test(reason)) return `Let this client in by pg_hba.conf, or check the user and sslmode in ${source}.`
  if (code.startsWith('28') || /password/i.test(reason)) return `Check the user and password in ${source}.`
  if (code === '3D000') return `Create the database, or correct its name in ${source}.`
  if (code === '42501') return 'Grant the role CONNECT on the database.'
  if (code === '53300') return 'Close other connections, or raise the limit of the server, the database or the role.'
  if (code === '57P03') return 'Try again when it is ready.'
  const unreachable = /^E[A-Z_]+$/.test(code) || /timeout|terminated/i.test(reason)
  return unreachable ? `Check that it is running, and the host and port in ${source}.` : undefined
}

/** Says why the first connection failed, and what to do. `url` is empty for a DataSource that has none. */
export function explainConnectError(url: string, cause: unknown): SetupError {
  const source = url && url === process.env.DATABASE_URL?.trim() ? 'DATABASE_URL' : "the DataSource's options"
  const fault = url && faultOfDatabaseUrl(url)
  if (fault) return new SetupError(`The database's URL in ${source} is wrong: ${fault}.`)
  const remedies = [remedyFor(cause, source), mayShowPassword(url) && `${ENCODE_PASSWORD}.`].filter(Boolean)
  const failure = `Cannot connect to PostgreSQL${url && ` at ${withoutSecrets(url)}`} (${describeError(cause)}).`
  return new SetupError([failure, ...remedies].join(' '))
}
