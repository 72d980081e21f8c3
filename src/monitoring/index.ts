import type { Events } from '../core/events.js'
import type { Listening } from '../core/listen.js'
import type { Logger } from '../core/logger.js'
import { createGauges, type Sources } from './gauges.js'
import { startSampling } from './samples.js'

export interface MonitoringOptions extends Sources {
  events: Events
  /** The operations that have handlers: the only names that become label values. */
  operations: readonly string[]
  /** Serves `/healthz`, `/readyz` and `/metrics`. 0 takes a free port. */
  httpPort?: number
  httpHost: string
  logger: Logger
}

export interface Monitoring {
  /** The port of the HTTP endpoints, if they are served. */
  readonly httpPort: number | undefined
  /** Writes a last sample, so call it while `sql` still works. It never hangs or throws. */
  stop(): Promise<void>
}

/** Counts a worker's events, for the console and for Prometheus. @throws SetupError if the port cannot be had. */
export async function startMonitoring(options: MonitoringOptions): Promise<Monitoring> {
  const { events, operations, httpPort, httpHost, logger } = options
  const gauges = createGauges(options)
  let endpoints: Listening | undefined
  if (httpPort !== undefined) {
    const { serveEndpoints } = await import('./endpoints.js')
    endpoints = await serveEndpoints(events, operations, gauges, httpHost, httpPort)
  }
  const sampling = startSampling(events, operations, gauges, options.sql, logger)
  return {
    httpPort: endpoints?.port,
    async stop() {
      await Promise.all([sampling.stop(), endpoints?.stop()])
    },
  }
}
