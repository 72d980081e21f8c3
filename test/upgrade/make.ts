// Runs an installed release on private servers, and keeps what it stored as samples/VERSION. See README.md.
import assert from 'node:assert/strict'
import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { hostname, tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { connect } from 'amqplib'
import pg from 'pg'
import { startServers } from '../../src/local/servers.js'
import { openCaller } from '../support/caller.js'
import { LOGINS, loginUrl } from '../support/servers.js'
import { until } from '../support/until.js'
import { ENTRIES } from './app.js'
import { ANSWERED, BATCH, json, TO_PARK, xml } from './requests.js'
import { ALL_ENTRIES, BATCH_FLAGS, describeMessage, QUEUE, SAMPLES, storedBytes, WORKER_LOGIN } from './sample.js'

if (!process.argv[2]) throw new Error('Give the folder of an installed release, such as node_modules/reprise-mq.')
const release = resolve(process.argv[2])
const { version, bin } = JSON.parse(readFileSync(join(release, 'package.json'), 'utf8'))

// A project in which the app's imports lead to the release.
const project = mkdtempSync(join(tmpdir(), 'reprise-sample-'))
process.on('exit', () => rmSync(project, { recursive: true }))
const out = join(project, 'sample')
for (const folder of [out, join(project, 'node_modules')]) mkdirSync(folder)
symlinkSync(release, join(project, 'node_modules/reprise-mq'))
symlinkSync(fileURLToPath(new URL('.', import.meta.resolve('zod'))), join(project, 'node_modules/zod'))
cpSync(new URL('app.ts', import.meta.url), join(project, 'app.mts'))

delete process.env.AMQP_URL
delete process.env.DATABASE_URL
const servers = await startServers({ logins: LOGINS })
Object.assign(process.env, { AMQP_URL: servers.amqpUrl, DATABASE_URL: servers.databaseUrl, REPRISE_TEST_LOGINS: '1' })
const env = { AMQP_URL: await loginUrl(WORKER_LOGIN), DATABASE_URL: servers.databaseUrl, REPRISE_QUEUE: QUEUE }

const database = new pg.Client(servers.databaseUrl)
await database.connect()
const sql = async (text, values?) => (await database.query(text, values)).rows
const untilRows = (count, from) =>
  until(async () => (await sql(`SELECT FROM reprise_data.${from}`)).length === count, { what: `${count} of ${from}` })

const channel = await (await connect(servers.amqpUrl)).createChannel()
const callers = {}
for (const login of LOGINS) callers[login] = await openCaller(login, QUEUE)

const children: ChildProcess[] = []
process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')))

function start(args, trouble = '') {
  const options = { cwd: project, env: { ...env, TROUBLE: trouble } }
  const child = spawn(process.execPath, [join(release, bin.reprise), ...args], options)
  children.push(child)
  const running = { stdout: '', child, ended: once(child, 'close') }
  child.stdout.setEncoding('utf8').on('data', (chunk) => (running.stdout += chunk))
  child.stderr.on('data', (chunk) => process.stderr.write(chunk))
  return running
}

async function reprise(args, code = 0) {
  const running = start(args)
  assert.equal((await running.ended)[0], code, `reprise ${args.join(' ')}`)
  return running.stdout
}

const startWorker = (flags, trouble = 'yes') => start(['worker', '--app', 'app.mts', ...flags], trouble)

async function withWorker(flags, work, { trouble = 'yes', signal = 'SIGTERM' as NodeJS.Signals } = {}) {
  const worker = startWorker(flags, trouble)
  await until(() => worker.stdout.includes('"Serving"'))
  await work()
  worker.child.kill(signal)
  await worker.ended
}

const send = (messageId, { body, userId = 'alice', ...properties }) =>
  callers[userId].send(body, { messageId, ...properties })

/** Sends a request, and returns it with its reply, which must be a stored one. */
async function ask(messageId, { body, userId = 'alice', ...properties }) {
  const reply = await callers[userId].xml(body, { messageId, ...properties })
  assert(reply.headers['processed-at'], `${messageId}: ${reply.body}`)
  const request = { messageId, userId, ...properties, body: storedBytes(Buffer.from(body)) }
  return { request, reply: { contentType: reply.properties.contentType, headers: reply.headers, body: reply.body } }
}

/** What the release was sent, and what it said and stored: the values that the tests expect. */
const facts: any = { answered: [], tickets: {} }

async function addUsers() {
  await reprise(['user', 'add', 'alice', '--id', '1'])
  await reprise(['user', 'add', 'dave', '--same-as', 'alice'])
  await reprise(['user', 'add', 'admin', '--id', '2'])
  await reprise(['user', 'grant', 'admin', 'r_unlock'])
  for (const login of ['gateway', WORKER_LOGIN]) await reprise(['user', 'grant', login, 'r_delegate'])
}

const expireReplies = () =>
  withWorker(['--retention', '1s'], async () => {
    facts.expired = [
      await ask('expired', json({ note: 'expired' })),
      await ask('expired-refusal', xml('<record note="expired" trouble="refuse"/>')),
    ]
    await untilRows(2, 'replies WHERE body IS NULL')
  })

async function parkForCrashes() {
  await send('parked-crash', json({ note: 'crash', trouble: 'crash' }))
  for (let parked = false; !parked;) {
    const worker = startWorker([])
    await until(async () => (parked = worker.stdout.includes('"Request parked"')) || worker.child.exitCode !== null)
    worker.child.kill()
    await worker.ended
  }
}

async function useTickets() {
  const record = async (id, request) => facts.answered.push(await ask(id, request))
  for (const name of ['forgotten', 'used-first', 'used-last', 'unspent', 'expired']) {
    await record(`ticket-${name}`, json({ scope: 'form', timeout: name === 'expired' ? 1 : 0 }, 'ticket-issue'))
    facts.tickets[name] = JSON.parse(facts.answered.at(-1).reply.body).ticket
  }
  const guarded = (name) => ({ ...json({ note: name }, 'guarded'), headers: { ticket: facts.tickets[name] } })
  await record('spend-forgotten', guarded('forgotten'))
  await record('spend-first', xml(`<ticket-use scope="form" ticket="${facts.tickets['used-first']}"/>`))
  await record('spend-last', guarded('used-last'))
  await record('spend-again', guarded('used-last'))
}

async function keepJournal() {
  const flags = ['--journal', join(out, 'journal')]
  const batch = ['replay', join(out, 'batch.jsonl'), ...BATCH_FLAGS]
  const results = (text) => text.trim().split('\n').map(JSON.parse)
  writeFileSync(batch[1], BATCH.map((line) => `${JSON.stringify(line)}\n`).join(''))
  const earlier = new Set((await sql(ALL_ENTRIES)).map(({ request }) => request))
  await channel.assertQueue(`${QUEUE}.events`)
  const sent: object[] = []
  await channel.consume(`${QUEUE}.events`, (message) => sent.push(describeMessage(message!)), { noAck: true })

  await withWorker(flags, async () => {
    for (const [id, request] of Object.entries(ANSWERED)) facts.answered.push(await ask(id, request))
    await useTickets()
    await ask('a-resend', { ...ANSWERED['json-plain'], correlationId: 'json-plain', headers: { resend: true } })
    await send('one-way', json({ note: 'one-way' }))
    facts.batch = { first: results(await reprise(batch, 1)) }
  })
  const retry = async () => {
    facts.batch.retried = results(await reprise([...batch, '--retry-refused']))
    await untilRows(sent.length, 'outbox WHERE sent_at IS NOT NULL')
    await untilRows(0, 'outbox WHERE sent_at IS NULL')
  }
  await withWorker(flags, retry, { trouble: '' })
  facts.journal = { entries: (await sql(ALL_ENTRIES)).filter(({ request }) => !earlier.has(request)), messages: sent }
}

/** The broker refuses every message for this queue. */
const FULL = `${QUEUE}.full`

async function parkTheRest() {
  await channel.assertExchange(`${QUEUE}.exchange`, 'fanout', { internal: true })
  await withWorker(['--one-way-attempts', '1'], async () => {
    for (const [id, request] of Object.entries(TO_PARK)) await send(id, request)
    await send('parked-reply-refused', { ...json({ note: 'reply refused' }), replyTo: FULL, correlationId: 'echo' })
    await untilRows(9, 'parked')
  })
}

async function leaveWorkUndone() {
  await reprise(['pause', 'ordered'])
  const killed = { signal: 'SIGKILL' as const }
  const hanging = () => until(async () => (await sql(`SELECT FROM pg_locks WHERE relation = 'entries'::regclass`))[0])
  const leased = { ...xml('<record xsi:type="Company" note="leased" trouble="hang"/>'), replyTo: FULL }
  await withWorker([], () => send('waiting-leased', leased).then(hanging), killed)
  // The broker delivers that request again, and this worker holds it under a lease when it dies.
  const work = async () => {
    await untilRows(1, 'waiting WHERE leased_by IS NOT NULL')
    for (const n of [1, 2, 3]) await send(`waiting-paused-${n}`, json({ note: `paused ${n}` }, 'ordered'))
    await ask('unsent-attempted', json({ note: 'attempted', toQueue: 'full' }))
    await send('waiting-retry', { ...json({ note: 'retry', trouble: 'throw' }), headers: { bytes: Buffer.from([0]) } })
    await untilRows(1, 'waiting WHERE attempts = 3 AND leased_by IS NULL')
  }
  await withWorker([], work, killed)
  await untilRows(1, 'waiting WHERE leased_by IS NOT NULL')

  // A direct run has no relay, so these messages have had no attempt.
  const line = { id: 'unsent-new', operation: 'record', input: { note: 'new', toQueue: 'events' } }
  writeFileSync(join(project, 'line.jsonl'), JSON.stringify(line))
  await reprise(['replay', '--direct', 'line.jsonl', '--app', 'app.mts'])
  for (const table of ['waiting', 'outbox']) await untilRows(0, `${table} WHERE due_at > now()`)
}

async function noteFacts() {
  const asMessage = ({ properties, body }) => describeMessage({ content: body, properties: JSON.parse(properties) })
  const printed = async (...args) => JSON.parse(await reprise([...args, '--json']))
  const parked = await sql('SELECT id, kind, properties, body FROM reprise_data.parked ORDER BY id')
  Object.assign(facts, {
    unsent: (await sql('SELECT * FROM reprise_data.outbox WHERE sent_at IS NULL')).map(asMessage),
    parkedMessages: parked.filter(({ kind }) => kind === 'message').map(asMessage),
    parked: await Promise.all(parked.map(({ id }) => printed('parked', 'show', id))),
    locks: await printed('locks', 'list'),
    users: await printed('user', 'list'),
    madeAt: new Date().toISOString(),
  })
}

/** Without the comments, settings and psql commands that would tie it to one version of PostgreSQL. */
async function dump() {
  await sql(`UPDATE reprise_data.worker_samples SET name = replace(name, $1, 'host')`, [hostname()])
  const flags = ['--no-owner', '--no-privileges', '--rows-per-insert=1000', '--encoding=UTF8', servers.databaseUrl]
  const text = execFileSync(servers.postgres!.program('pg_dump'), flags, { encoding: 'utf8' })
  return text.replace(/^(--.*|SET .*;|SELECT pg_catalog\.set_config.*|\\(un)?restrict .*|)\n/gm, '')
}

await reprise(['migrate'])
await sql(ENTRIES)
await channel.assertQueue(FULL, { maxLength: 0, overflow: 'reject-publish' })
for (const step of [addUsers, expireReplies, parkForCrashes, keepJournal, parkTheRest, leaveWorkUndone, noteFacts]) {
  console.error(`== ${step.name}`)
  await step()
}
writeFileSync(join(out, 'database.sql'), await dump())
// A line to each item of a list, so that the file is short and can be searched.
const lineByLine = (value) =>
  Array.isArray(value)
    ? `[\n${value.map((item) => JSON.stringify(item)).join(',\n')}\n]`
    : typeof value === 'object'
      ? `{\n${Object.entries(value)
          .map(([name, each]) => `"${name}": ${lineByLine(each)}`)
          .join(',\n')}\n}`
      : JSON.stringify(value)
writeFileSync(join(out, 'facts.json'), `${lineByLine(facts)}\n`)

const secrets = [hostname(), release, tmpdir(), ...[env.AMQP_URL, env.DATABASE_URL].map((url) => new URL(url).password)]
for (const file of readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())) {
  const text = readFileSync(join(file.parentPath, file.name), 'utf8')
  assert(!secrets.some((secret) => text.includes(secret)), `${file.name} tells of this machine`)
}
rmSync(join(SAMPLES, version), { recursive: true, force: true })
cpSync(out, join(SAMPLES, version), { recursive: true })
console.error(`Wrote ${join(SAMPLES, version)}`)
// The private servers end with this process.
process.exit()
