import { describeError, SetupError, withoutSecrets } from '../setup-error.js'

/** The SQLSTATE or system code of an error from pg. */
export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code

/** Says why the first connection failed, and what to do. */
export function explainConnectError(url: string, cause: unknown): SetupError {
  const reason = describeError(cause)
  const code = codeOf(cause)
  let remedy = 'Check that it is running, and the host and port in DATABASE_URL.'
  if (code?.startsWith('28') || /password/i.test(reason)) remedy = 'Check the user and password in DATABASE_URL.'
  if (code === '3D000') remedy = 'Create the database, or correct its name in DATABASE_URL.'
  if (/certificate/i.test(reason))
    remedy = 'Add sslrootcert=FILE to DATABASE_URL, with a host that the certificate has.'
  return new SetupError(`Cannot connect to PostgreSQL at ${withoutSecrets(url)} (${reason}). ${remedy}`)
}
