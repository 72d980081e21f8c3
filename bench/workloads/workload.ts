import { randomUUID } from 'node:crypto'
import type { ConsumeMessage } from 'amqplib'
import type { Entrant } from '../entrant.js'

/** A request, and the reply that it must get. */
export interface Request {
  id: string
  body: string
  /** The operation, if the body is JSON. */
  type?: string
  /** The whole body of the reply, or a test of it. */
  expected: string | ((body: string) => boolean)
  /** Default 200. */
  status?: number
  replayed?: boolean
}

/** Has the workers answer a backlog, and checks the replies. */
export type Drain = (requests: readonly Request[], options?: { timed?: boolean; published?: number }) => Promise<void>

/** One round's work of about `count` requests, with whatever it needs before and checks after. */
export type Workload = (count: number, drain: Drain, entrant: Entrant) => Promise<void>

type Attributes = Record<string, string | number | boolean | undefined>

/** An empty element. The values here need no escaping. */
export function element(name: string, attributes: Attributes): string {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined)
  return `<${name}${given.map(([key, value]) => ` ${key}="${value}"`).join('')}/>`
}

/** The XML reply with these attributes. */
export const response = (operation: string, attributes: Attributes): string =>
  `<response>${element(operation, attributes)}</response>`

/** An XML request under a random id, as a client's are by default. */
export const xmlRequest = (operation: string, input: Attributes, expected: Request['expected']): Request => ({
  id: randomUUID(),
  body: `<request>${element(operation, input)}</request>`,
  expected,
})

export const times = <T>(length: number, make: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => make(index))

/** Whole numbers below a bound, the same in every run. */
export function seeded(): (below: number) => number {
  let state = 1
  return (below) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * below)
}

/** Takes the request that a reply answers from those open. @throws if there is none, or the reply is wrong. */
export function checkReply<R extends Request>(open: Map<string, R>, reply: ConsumeMessage, echo = false): R {
  const { correlationId, headers = {}, deliveryMode } = reply.properties
  const request = open.get(correlationId)
  const body = reply.content.toString()
  if (!request) throw new Error(`A reply that nobody waits for: ${body.slice(0, 300)}`)
  open.delete(correlationId)
  const { status = 200, replayed = false } = request
  const expected = echo ? request.body : request.expected
  const right = typeof expected === 'string' ? body === expected : expected(body)
  if (right && headers.status === status && Boolean(headers.replayed) === replayed && deliveryMode === 2) return request
  throw new Error(`Wrong reply to ${request.body.slice(0, 300)}: ${JSON.stringify(headers)} ${body.slice(0, 300)}`)
}
