import type { Socket } from 'node:net'
import type pg from 'pg'

/**
 * A client's socket, which pg keeps to itself. It is needed to drop a connection whose server no longer answers, to
 * tell a slow result from silence, and to send several statements in one packet.
 */
export const socketOf = (client: pg.ClientBase): Socket =>
  (client as unknown as { connection: { stream: Socket } }).connection.stream
