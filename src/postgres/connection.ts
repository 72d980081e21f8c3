import type { Socket } from 'node:net'
import type pg from 'pg'
import { cancelStatement } from './cancel.js'
import { socketOf } from './socket-of.js'
import type { Parameter } from './sql.js'
import { isConflict, isFatal, isNowaitRefusal, sqlState } from './sql-errors.js'
import type { StatementNames } from './statement-names.js'

/** The server ends a transaction that is silent for this long, so that a frozen worker does not keep its locks. */
export const FROZEN_MS = 10_000

const asText = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig
const ignore = (): void => {}

/** Closes a pooled client at once. pg alone would wait for the server to agree, which a dead one never does. */
export function dropClient(client: pg.PoolClient, release: (discard: boolean) => void): void {
  release(true)
  socketOf(client).destroy()
}

/** What a connection needs of its pool. */
export interface Checkout {
  readonly client: pg.PoolClient
  readonly names: StatementNames
  /** Whether to send statements without waiting for those before them, if pg can. */
  readonly pipeline: boolean
  readonly release: (discard: boolean) => void
  onLost(): void
  /** Whether another connection that was opened around the same time has been lost. */
  isSuspect(): boolean
  mayBeAtWork(pid: string): Promise<boolean>
}

/**
 * A pooled connection while a group or a housekeeping statement has it. Every statement passes through here, so it knows what
 * became of the transaction even when a handler has caught the error.
 */
export class Connection {
  /** The first error that a retry may cure. */
  transient: unknown
  /** The error that has aborted the transaction, until a rollback to a savepoint. */
  aborted: unknown
  /** The first error of a statement that nobody waited for, or that never left. The transaction must not commit. */
  doomed: unknown
  /** When a statement was last sent. */
  usedAt = performance.now()
  /** `COMMIT` is on its way. A cancel could now cut short the wait for a synchronous standby, and let it count. */
  committing = false
  /** It may hold something that the next request must not see, so it is closed and not reused. */
  spoiled = false
  #lost = false
  #released = false
  #pending = 0
  /** The error of a statement that failed on the client. Older versions of pg never answer another one after that. */
  #clientError: Error | undefined
  #tail: Promise<unknown> = Promise.resolve()
  readonly #socket: Socket
  readonly #pipelined: boolean
  /** Gives the client back the mode that its pool has. */
  readonly #restoreMode: () => void

  constructor(private readonly checkout: Checkout) {
    const client = checkout.client as { pipeline?: boolean }
    this.#socket = socketOf(checkout.client)
    // In pipeline mode pg refuses streams and cursors, so the client is in it only while it is here.
    const { pipeline } = client
    this.#pipelined = pipeline !== undefined && checkout.pipeline
    if (this.#pipelined) client.pipeline = true
    this.#restoreMode = () => void (client.pipeline = pipeline)
    checkout.client.on('error', this.lose)
  }

  /** Whether a statement is running. */
  get busy(): boolean {
    return this.#pending > 0
  }

  /** Whether the server is gone. After a `COMMIT` was sent, the outcome is then unknown. */
  get lost(): boolean {
    return this.#lost
  }

  /** It rises for as long as an answer is arriving. */
  get bytesRead(): number {
    return this.#socket.bytesRead
  }

  /** Whether it has probably been lost with others, though it does not know. */
  get suspect(): boolean {
    return this.checkout.isSuspect()
  }

  /** Sends a statement, behind those already sent. @param prepare Whose it is, if it may be prepared. */
  query(config: pg.QueryConfig, prepare?: 'ofOwn' | 'ofHandler'): Promise<pg.QueryResult> {
    if (prepare) config.name = this.checkout.names[prepare](config.text)
    this.#pending++
    if (this.#pipelined) return this.#send(config)
    const send = (): Promise<pg.QueryResult> => this.#send(config)
    return (this.#tail = this.#tail.then(send, send))
  }

  /** A prepared statement of the engine's. Its columns come as text, whatever type parsers the app has set. */
  async rows<Row extends (string | null)[]>(text: string, values: readonly Parameter[]): Promise<Row[]> {
    const config = { text, values: values as Parameter[], rowMode: 'array', types: asText } as pg.QueryConfig
    return (await this.query(config, 'ofOwn')).rows as Row[]
  }

  /** Sends a statement without waiting for it. If it fails, the transaction is doomed. */
  later(text: string, values?: readonly Parameter[], prepare?: 'ofOwn' | 'ofHandler'): void {
    this.query({ text, values: values as Parameter[] }, prepare).catch((error: unknown) => (this.doomed ??= error))
  }

  /** Keeps the server from taking a slow handler for a frozen worker. */
  ping(): void {
    if (!this.busy) this.query({ text: ';' }).catch(ignore)
  }

  /** Takes the connection for lost if the server process `pid` is not working on the statement that we wait for. */
  async verify(pid: string): Promise<void> {
    const { bytesRead } = this.#socket
    if ((await this.checkout.mayBeAtWork(pid)) || !this.busy || this.#socket.bytesRead !== bytesRead) return
    this.lose(new Error('The connection to the database has gone silent'))
  }

  /** Takes the server for gone. */
  readonly lose = (error: unknown): void => {
    this.transient ??= error
    if (this.#lost || this.#released) return
    this.#lost = true
    this.checkout.onLost()
  }

  /** Rolls back and releases. It never throws, and waits for no running statement. */
  async rollBack(): Promise<void> {
    if (this.busy || this.#lost) return this.discard()
    await this.query({ text: 'ROLLBACK' }).then(
      () => this.release(),
      () => this.discard(),
    )
  }

  /** Gives the connection back, which must be outside any transaction. */
  release(): void {
    if (this.#lost || this.spoiled) return this.discard()
    if (this.#released) return
    this.#released = true
    this.checkout.client.off('error', this.lose)
    this.#restoreMode()
    this.checkout.release(false)
  }

  /** Cancels what is running and closes the connection, which rolls its transaction back. */
  discard(): void {
    if (this.#released) return
    this.#released = true
    const close = (): void => dropClient(this.checkout.client, this.checkout.release)
    // Also when it seems lost: it may only be waiting for a lock, and would go on waiting without us.
    const cancelled = this.busy && !this.committing ? cancelStatement(this.checkout.client) : undefined
    if (cancelled && !this.#lost) void cancelled.then(close)
    else close()
  }

  #send(config: pg.QueryConfig): Promise<pg.QueryResult> {
    return new Promise((resolve, reject) => {
      let answered = false
      const answer = (error: Error | null, result?: pg.QueryResult): void => {
        // pg answers twice for a parameter that it cannot serialise.
        if (answered) return
        answered = true
        this.#pending--
        if (error) return reject(this.#note(error, config))
        if (result!.command !== null) this.aborted = undefined
        resolve(result!)
      }
      if (this.#released) return answer(new Error('The transaction is over'))
      if (this.#clientError) return answer(this.#clientError)
      this.usedAt = performance.now()
      // Statements of one tick leave in one write.
      if (!this.#socket.writableCorked) {
        this.#socket.cork()
        process.nextTick(() => this.#socket.uncork())
      }
      // A statement that failed on the client has aborted nothing, and the server would commit the rest.
      if (this.doomed && config.text.startsWith('COMMIT')) config.text = 'ROLLBACK'
      try {
        this.checkout.client.query(config, answer)
      } catch (error) {
        answer(error as Error)
      }
    })
  }

  #note(error: Error, { name, text }: pg.QueryConfig): Error {
    if (!sqlState(error)) {
      this.doomed ??= error
      this.#clientError ??= error
      this.spoiled = true
      return error
    }
    this.aborted ??= error
    if (isFatal(error)) this.lose(error)
    // With NOWAIT the handler has asked for this error, and may well make a refusal of it.
    else if (isNowaitRefusal(error)) return error
    else if (isConflict(error) || (name && this.checkout.names.noteFailure(text, error))) this.transient ??= error
    return error
  }
}
