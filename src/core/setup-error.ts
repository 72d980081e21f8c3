import { inspect } from 'node:util'

/** Something that the operator must put right. The message says what and how, and holds no password. */
export class SetupError extends Error {
  override readonly name = 'SetupError'
}

/** An error's text for a log or a terminal. A failed connection to `localhost` has its causes in a list. */
export function describeError(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return describeError(error.errors[0])
  // Anything can be thrown, and an error's message can be overwritten with anything.
  const text = error instanceof Error ? (error.message as unknown) : error
  return typeof text === 'string' ? text : inspect(text, { depth: 1, breakLength: Infinity })
}

/** Whether a password may have a bare / ? or #, as in `user:12/ab@host`, and so be read as the port and what follows. */
export const mayShowPassword = (url: string): boolean => /^[^/]*\/\/[^/?#@]*:\d*[/?#][^=]*@/.test(url)

/** A server's URL without its password or parameters, which may hold one. */
export function withoutSecrets(url: string): string {
  const parsed = URL.parse(url)
  if (!parsed?.host || mayShowPassword(url)) return '(the given URL)'
  return `${parsed.protocol}//${parsed.username && `${parsed.username}@`}${parsed.host}${parsed.pathname}`
}
