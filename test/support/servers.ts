import type { ServerUrls } from '../../src/local/dev-state.js'

/** The broker logins that tests send as. `npm test` creates them on its private broker. */
export const LOGINS = ['alice', 'bob', 'carol', 'dave', 'gateway', 'admin', 'worker2']

/** The servers that all tests share. A test that stops or harms a server starts one of its own. */
export function servers(): ServerUrls {
  const { AMQP_URL: amqpUrl, DATABASE_URL: databaseUrl } = process.env
  if (amqpUrl && databaseUrl) return { amqpUrl, databaseUrl }
  throw new Error('The tests need servers. Run them with "npm test -- FILE", or set AMQP_URL and DATABASE_URL.')
}

/**
 * A URL with which to send as `name`. REPRISE_TEST_LOGINS says that the broker has all of LOGINS, with the password
 * of AMQP_URL. Without it this is AMQP_URL itself, whose login then needs the tag `impersonator`.
 */
export async function loginUrl(name: string): Promise<string> {
  if (!LOGINS.includes(name)) throw new Error(`There is no test login "${name}". Use one of ${LOGINS.join(', ')}.`)
  const { amqpUrl } = servers()
  return process.env.REPRISE_TEST_LOGINS ? amqpUrl.replace(/(?<=amqps?:\/\/)[^:@/]*(?=:)/g, name) : amqpUrl
}
