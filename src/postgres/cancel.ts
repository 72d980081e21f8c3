import type { EventEmitter } from 'node:events'
import type { Socket } from 'node:net'
import pg from 'pg'

const TIMEOUT_MS = 1000

interface CancelConnection extends EventEmitter {
  stream: Socket
  connect(portOrPath: number | string, host?: string): void
  cancel(processId: number, secretKey: number): void
}

/**
 * Asks the server to cancel a client's running statement. Closing the socket would not: the statement would go on,
 * and keep its locks. The request needs no login, so it also works when the pool or the server is full.
 */
export function cancelStatement(client: pg.PoolClient): Promise<void> {
  const { host, port, processID, secretKey } = client as unknown as pg.Client & { processID: number; secretKey: number }
  const connection = new pg.Connection() as unknown as CancelConnection
  return new Promise((resolve) => {
    connection.on('connect', () => connection.cancel(processID, secretKey)).on('error', () => {})
    connection.stream.setTimeout(TIMEOUT_MS, () => connection.stream.destroy()).on('close', () => resolve())
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`)
    else connection.connect(port, host)
  })
}
