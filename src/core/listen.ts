import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { describeError, SetupError } from './setup-error.js'

/** An HTTP server that is listening. */
export interface Listening {
  readonly port: number
  /** Drops its connections too. */
  stop(): Promise<void>
}

/** Starts a server. Port 0 takes a free one. @throws SetupError that ends in `remedy`. */
export async function listen(server: Server, host: string, port: number, remedy: string): Promise<Listening> {
  try {
    await once(server.listen(port, host), 'listening')
  } catch (cause) {
    throw new SetupError(`Cannot listen on ${host}, port ${port} (${describeError(cause)}). ${remedy}`, { cause })
  }
  return {
    port: (server.address() as AddressInfo).port,
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  }
}
