import { pino } from 'pino'
import pretty from 'pino-pretty'
import { setting } from './settings.js'
import { describeError } from './setup-error.js'

/** What Reprise logs to. A pino logger fits. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>

/** JSON lines, or readable ones on a terminal. */
export function createLogger(stream: typeof process.stdout | typeof process.stderr = process.stdout): Logger {
  const destination = stream.isTTY
    ? pretty({ destination: stream.fd, sync: true, singleLine: true, ignore: 'pid,hostname', errorLikeObjectKeys: [] })
    : pino.destination({ fd: stream.fd, sync: true })
  return pino({ level: setting('logLevel'), formatters: { level: (level) => ({ level }) } }, destination)
}

/** An error as log fields. Its other properties stay out: TypeORM's hold the query's parameters, which are users' data. */
export const errorFields = (error: unknown): { error: string; stack?: string } => ({
  error: describeError(error),
  stack: error instanceof Error ? error.stack : undefined,
})
