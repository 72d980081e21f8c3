import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { expect } from 'chai'
import { TcpProxy } from '../support/proxy.js'
import { useSite } from '../support/site.js'
import { until } from '../support/until.js'

/** How long a scenario waits for a condition. Many run at once, perhaps on a busy machine. */
export const PATIENCE_MS = 90_000
export const FAULTY_APP = fileURLToPath(new URL('faulty-app.ts', import.meta.url))

export const eventually = (condition) => until(condition, { timeoutMs: PATIENCE_MS })
export const numbered = (count, prefix = 'n') => Array.from({ length: count }, (_, index) => `${prefix}${index}`)

/**
 * Makes a test of each scenario, and runs them all at once, for they spend most of their time waiting. Each gets a
 * site of its own, with a ledger and the helpers below. REPRISE_TEST_SCENARIO picks some by a part of their title.
 */
export function together(all: Record<string, (site) => Promise<unknown>>, urls?) {
  const picked = new RegExp(process.env.REPRISE_TEST_SCENARIO ?? '')
  const scenarios = Object.fromEntries(Object.entries(all).filter(([title]) => picked.test(title)))
  const runs = Object.values(scenarios).map((scenario) => ({ scenario, site: useSite((scenario as any).urls ?? urls) }))
  let results
  before(async function () {
    this.timeout(0)
    const overdue = sleep(PATIENCE_MS * 2, undefined, { ref: false }).then(() => expect.fail('It did not end'))
    results = await Promise.allSettled(
      runs.map(({ scenario, site }) => Promise.race([equip(site).then(scenario), overdue])),
    )
    overdue.catch(() => {})
  })
  for (const [index, title] of Object.keys(scenarios).entries()) {
    it(title, () => {
      if (results[index].status === 'rejected') throw results[index].reason
    })
  }
}

/** A scenario on other servers than those beside it. */
export const on = (urls, scenario) => Object.assign(scenario, { urls })

async function equip(site) {
  await site.sql('CREATE TABLE ledger (n serial PRIMARY KEY, note text NOT NULL)')
  const notes = async () => (await site.sql('SELECT note FROM ledger ORDER BY n')).map(({ note }) => note)
  const count = async (table) => (await site.sql(`SELECT count(*)::int FROM ${table}`))[0].count
  return Object.assign(site, {
    notes,
    count,
    parked: () => site.sql('SELECT request_id AS id, cause, detail FROM reprise_data.parked ORDER BY parked.id'),
    logged: (pattern) => site.logs.some(({ message, error }) => pattern.test(`${message}: ${error}`)),
    depth: () => site.withChannel(async (channel) => (await channel.checkQueue(site.queue)).messageCount),

    async proxy(url) {
      const proxy = await TcpProxy.start(url)
      site.defer(() => proxy.close())
      return proxy
    },

    /** Declares the queue before any worker does, so that a backlog can be waiting. */
    declare: (type = 'quorum', more = {}) =>
      site.withChannel((channel) => channel.assertQueue(site.queue, { arguments: { 'x-queue-type': type, ...more } })),

    /** Sends one request for each note, under the note as its id, and waits until the broker has them. */
    fill: (caller, operation, ids, properties = {}, input = {}) =>
      Promise.all(
        ids.map((note) => caller.sendJson(operation, { note, ...input }, { messageId: note, ...properties })),
      ),

    /** A durable queue for replies. `read` collects what reaches it, through a connection that it opens then. */
    async mailbox(type = 'classic') {
      const replyTo = `test.${randomUUID()}`
      await site.withChannel((channel) => channel.assertQueue(replyTo, { arguments: { 'x-queue-type': type } }))
      site.defer(() => site.withChannel((channel) => channel.deleteQueue(replyTo)))
      const read = async () => {
        const replies: any[] = []
        const collect = ({ properties }) => replies.push({ id: properties.correlationId, ...properties.headers })
        await (await site.caller()).channel.consume(replyTo, (message) => message && collect(message), { noAck: true })
        return replies
      }
      return { replyTo, read }
    },

    /** Waits until all is finished, and demands that exactly these notes were committed, once each. */
    async expectOnce(expected) {
      await eventually(
        async () => (await count('ledger')) >= expected.length && (await count('reprise_data.waiting')) === 0,
      )
      expect((await notes()).toSorted()).to.deep.equal(expected.toSorted())
    },
  })
}

/** Waits for a reply to each id, and demands that all replies are successes. */
export async function expectAnswered(replies, ids) {
  await eventually(() => new Set(replies.map(({ id }) => id)).size >= ids.length)
  const outcomes = new Set(replies.map(({ id, status }) => `${id} ${status}`))
  expect([...outcomes]).to.have.members(ids.map((id) => `${id} 200`))
}

/** Demands a stop within the 30 s that supervisors commonly allow. */
export async function expectPromptStop(worker) {
  const started = performance.now()
  await worker.stop()
  expect(performance.now() - started).to.be.below(30_000)
}

/** How many requests have passed through the waiting table, as every repeated delivery does. */
export const repeats = async (site) =>
  (await site.sql('SELECT last_value::int - 1 + is_called::int AS n FROM reprise_data.waiting_id_seq'))[0].n
