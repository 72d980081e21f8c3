import { createHash, timingSafeEqual } from 'node:crypto'
import { createServer, type IncomingMessage, type Server } from 'node:http'
import { json } from 'node:stream/consumers'
import pg from 'pg'
import { z } from 'zod'
import { describeError } from '../core/setup-error.js'
import type { Call } from './api.js'
import { type Content, loadAssets } from './assets.js'

const MOST_BODY_BYTES = 65_536

/** Any port, for a tunnel may have another. No other name: a site could point its own at 127.0.0.1. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i

const HEADERS = {
  // Trusted types make the browser refuse to turn any text into markup.
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
}

type Answer = Content & { status?: number }

const refusal = (status: number, body: string): Answer => ({ status, type: 'text/plain', body })
const NO_TOKEN = refusal(401, 'Open the link that "reprise console" printed. Its token is new at every start.')
const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

async function run(call: Call, request: IncomingMessage): Promise<Answer> {
  if (request.method !== 'POST') return refusal(405, 'Use POST.')
  if (!(Number(request.headers['content-length']) <= MOST_BODY_BYTES)) {
    return refusal(413, `The body needs a Content-Length of at most ${MOST_BODY_BYTES}.`)
  }
  try {
    return { type: 'application/json', body: JSON.stringify((await call(await json(request))) ?? null) }
  } catch (error) {
    if (error instanceof z.ZodError) return refusal(400, z.prettifyError(error))
    if (error instanceof RangeError || error instanceof SyntaxError) return refusal(400, error.message)
    if (error instanceof pg.DatabaseError) return refusal(503, `PostgreSQL says: ${error.message}`)
    return refusal(503, `The database did not answer: ${describeError(error)}`)
  }
}

/** Serves the page to whoever has the token. It is never a cookie, so no other site or port can make use of it. */
export function createConsoleServer(calls: Map<string, Call>, token: string): Server {
  const assets = loadAssets()
  const isToken = (given?: string | null): boolean => timingSafeEqual(digest(given ?? ''), digest(token))

  async function answer(request: IncomingMessage): Promise<Answer> {
    if (!LOOPBACK_HOST.test(request.headers.host ?? '')) return refusal(403, 'Use 127.0.0.1 or localhost as the host.')
    const [path = '', query] = (request.url ?? '').split('?')
    if (path.startsWith('/api/')) {
      if (!isToken(request.headers.authorization?.replace(/^Bearer /, ''))) return NO_TOKEN
      const call = calls.get(path.slice('/api/'.length))
      if (call) return run(call, request)
    }
    if (path === '/' && !isToken(new URLSearchParams(query).get('token'))) return NO_TOKEN
    return assets.get(path) ?? refusal(404, 'Not found.')
  }

  return createServer((request, response) => {
    void answer(request).then(({ status = 200, type, body }) =>
      response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body),
    )
  })
}
