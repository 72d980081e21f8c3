import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ENTRIES } from './app.js'
import { QUEUE, SAMPLES, WORKER_LOGIN } from './sample.js'

export const readSample = (version, name) => readFileSync(join(SAMPLES, version, name), 'utf8')

/** Leaves the site's database with the app's table, and nothing of Reprise's. */
export async function emptyDatabase(site, tables = ENTRIES) {
  await site.sql('DROP SCHEMA IF EXISTS reprise_data CASCADE; DROP TABLE IF EXISTS entries')
  await site.sql(tables)
}

/**
 * Puts a sample into the site's database, unmigrated, and returns its facts. Both get the site's queue and broker
 * login, and their times move as if the sample had just been made: nothing in it expires as the years pass.
 */
export async function loadSample(site, version, login = /\/\/([^:@]*)/.exec(site.amqpUrl)![1]) {
  const facts = readSample(version, 'facts.json')
  const wholeSeconds = Math.floor((Date.now() - Date.parse(JSON.parse(facts).madeAt)) / 1000)
  const moved = (_, date, separator, time) =>
    new Date(Date.parse(`${date}T${time}Z`) + wholeSeconds * 1000).toISOString().slice(0, 19).replace('T', separator)
  const adapted = (text) =>
    text
      .replace(/(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)/g, moved)
      .replaceAll(WORKER_LOGIN, login)
      .replaceAll(QUEUE, site.queue)
  await emptyDatabase(site, adapted(readSample(version, 'database.sql')))
  return JSON.parse(adapted(facts))
}
