import { until } from '../support/until.js'
import type { Recorder } from './history.js'
import type { Site } from './site.js'

const UNFINISHED = `
  SELECT EXISTS (SELECT FROM reprise_data.waiting) OR EXISTS (SELECT FROM reprise_data.outbox WHERE sent_at IS NULL) AS any`

/** Waits for the work that no caller waits for. What is still undone after that, the checker will report. */
export async function settle(site: Site, oneWay: number): Promise<void> {
  const queued = async () => (await site.onChannel((channel) => channel.checkQueue(site.queue))).messageCount
  const done = async () =>
    (await queued()) === 0 && (await site.oneWayDone()) === oneWay && !(await site.sql(UNFINISHED))[0].any
  await until(done, { timeoutMs: 60_000 }).catch(() => {})
}

/** Records what the servers hold, once the workers are gone. */
export async function takeStock(site: Site, recorder: Recorder): Promise<void> {
  const tables = {
    mark: 'SELECT id FROM public.marks',
    account: 'SELECT id, cents::float8 FROM public.accounts',
    held: 'SELECT id AS lock, holder FROM reprise_data.locks WHERE user_id IS NOT NULL AND expires_at IS NULL',
    parked: `SELECT request_id AS id, cause || ', ' || detail AS cause FROM reprise_data.parked`,
  }
  for (const [kind, query] of Object.entries(tables)) {
    for (const row of await site.sql(query)) recorder.record({ kind, ...row })
  }
  await site.onChannel(async (channel) => {
    let left = (await channel.checkQueue(site.events)).messageCount
    await channel.prefetch(1000)
    await channel.consume(site.events, (message) => {
      const { request } = JSON.parse(message!.content.toString())
      recorder.record({ kind: 'message', messageId: message!.properties.messageId, request })
      channel.ack(message!)
      left--
    })
    await until(() => left <= 0, { timeoutMs: 120_000, what: "the outbox's messages" })
  })
}
