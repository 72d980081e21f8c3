import { expect } from 'chai'
import { XMLParser } from 'fast-xml-parser'
import pg from 'pg'
import { until } from '../support/until.js'
import { waiters } from './direct.js'

const parser = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '', trimValues: false })

/** One way of asking for each format. The reply gains `fields`, or `code` if it has the general error body. */
export const formats = {
  async XML(caller, operation, input, properties?) {
    const attributes = Object.entries(input).map(([name, value]) => ` ${name}="${value as string}"`)
    const reply = await caller.xml(`<request><${operation}${attributes.join('')}/></request>`, properties)
    const { response } = parser.parse(String(reply.body))
    return { ...reply, fields: response[operation], code: response.error?.code }
  },
  async JSON(caller, operation, input, properties?) {
    const reply = await caller.json(operation, input, properties)
    return reply.json.error?.message ? { ...reply, code: reply.json.error.code } : { ...reply, fields: reply.json }
  },
}

/** The reply has this status, and exactly these fields with the attributes in this order. */
export function expectReply(reply, status, fields) {
  expect({ status: reply.status, fields: reply.fields }).to.eql({ status, fields })
  const attributes = (object) => Object.keys(object).filter((name) => name !== 'error')
  expect(attributes(reply.fields)).to.eql(attributes(fields))
}

/** Gives the callers numbers from 1 up, in order, and returns them by login. */
export async function numberedCallers(site, ...logins) {
  const callers = {}
  for (const [index, login] of logins.entries()) {
    await site.sql('INSERT INTO reprise_data.logins VALUES ($1, $2) ON CONFLICT DO NOTHING', [login, index + 1])
    callers[login] = await site.caller(login)
  }
  return callers
}

/**
 * Has two worker processes each run one request at the same time: `blocker` is SQL whose locks hold both up until
 * both wait. The second worker starts on a queue of its own, so that neither can take both requests.
 */
export async function race(site, blocker, [first, second]) {
  const queue = site.newQueue()
  await Promise.all([site.spawnWorker(), site.spawnWorker({ env: { REPRISE_QUEUE: queue } })])
  const client = new pg.Client(site.databaseUrl)
  await client.connect()
  try {
    await client.query(`BEGIN; ${blocker}`)
    const replies = Promise.all([first({}), second({ queue })])
    await until(async () => (await waiters(site.sql)) === 2)
    await client.query('ROLLBACK')
    return await replies
  } finally {
    await client.end()
  }
}
