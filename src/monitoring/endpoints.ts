import { createServer, type IncomingMessage } from 'node:http'
import type { Events } from '../core/events.js'
import { listen, type Listening } from '../core/listen.js'
import { describeError } from '../core/setup-error.js'
import type { Gauges } from './gauges.js'
import { METRICS_CONTENT_TYPE, startMetrics } from './metrics.js'

type Answer = [status: number, body: string, contentType?: string]

/** Serves `/healthz`, `/readyz` and `/metrics`. */
export function serveEndpoints(
  events: Events,
  operations: readonly string[],
  gauges: Gauges,
  host: string,
  port: number,
): Promise<Listening> {
  const renderMetrics = startMetrics(events, operations, gauges)

  async function answer({ url = '' }: IncomingMessage): Promise<Answer> {
    switch (url.split('?', 1)[0]) {
      // A restart cures no absent server, so health asks none.
      case '/healthz':
        return [200, 'ok\n']
      case '/readyz':
        return gauges.ready() ? [200, 'ready\n'] : [503, 'not ready: cannot consume, or cannot reach the database\n']
      case '/metrics':
        return [200, await renderMetrics(), METRICS_CONTENT_TYPE]
      default:
        return [404, 'Not found. There are /healthz, /readyz and /metrics.\n']
    }
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: unknown): Answer => [500, `${describeError(error)}\n`])
      .then(([status, body, contentType = 'text/plain; charset=utf-8']) =>
        response.writeHead(status, { 'content-type': contentType, 'cache-control': 'no-store' }).end(body),
      )
  })
  return listen(server, host, port, 'Change REPRISE_HTTP_PORT or REPRISE_HTTP_HOST.')
}
