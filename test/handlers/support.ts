import { expect } from 'chai'
import { RequestProcessor } from '../../src/engine/request-processor.js'
import { createDataSource, handler } from '../../src/index.js'
import { TestApp } from '../../src/testing/test-app.js'
import { useLedger } from '../support/ledger.js'
import { useSite } from '../support/site.js'

/** A site with a ledger, and `open`, which puts handlers behind the chain on its database, with no broker. */
export function useApps() {
  const site = useSite()
  const { notes } = useLedger(site)
  async function open(handlers, { database, ...options }: any = {}): Promise<any> {
    const dataSource = options.dataSource ?? createDataSource({ url: site.databaseUrl, ...database })
    const record = (fields, message) => site.logs.push({ message, ...fields })
    const logger = { debug() {}, info() {}, warn: record, error: record }
    const processor = await RequestProcessor.open({ handlers, logger, ...options, dataSource })
    const app = new TestApp(processor, () => processor.close().then(() => dataSource.destroy()))
    site.defer(app.close)
    return Object.assign(app, {
      dataSource,
      events: processor.runtime.events,
      /** Sends requests in one tick, so that they are grouped. */
      all: (operation, inputs) => Promise.all(inputs.map((input) => app.request(operation, input))),
    })
  }
  return { site, notes, open }
}

/** One function as a handler of each form. */
export const FORMS = {
  run: (run, options = {}) => handler({ run, ...options }),
  shareTransaction: (run, options = {}) => handler({ run, shareTransaction: true, ...options }),
  runMany: (run, options = {}) =>
    handler({
      ...options,
      async runMany(requests, { db, sql, signal }) {
        const results: unknown[] = []
        for (const request of requests) results.push(await run(request.input, { ...request, db, sql, signal }))
        return results
      },
    }),
}

export const statuses = (replies) => replies.map(({ status }) => status)

export const named = (...notes) => notes.map((note) => ({ note }))

export const transactionOf = async (db) => (await db.query('SELECT txid_current()::text AS id'))[0].id

/** The error of a promise that must reject. */
export const errorOf = (promise): Promise<any> =>
  promise.then(
    (value) => expect.fail(`No error, but ${JSON.stringify(value)}`),
    (error) => error,
  )

/** Makes PostgreSQL raise an error with this SQLSTATE. */
export const raise = (db, state) => db.query(`DO $$ BEGIN RAISE SQLSTATE '${state}'; END $$`)

/** Takes row locks in a transaction that lasts until the returned function is called, or the test ends. */
export async function hold(site, text) {
  const dataSource = await createDataSource({ url: site.databaseUrl }).initialize()
  const runner = dataSource.createQueryRunner()
  await runner.query(`BEGIN; ${text}`)
  const release = async () => dataSource.isInitialized && (await dataSource.destroy())
  site.defer(release)
  return release
}
